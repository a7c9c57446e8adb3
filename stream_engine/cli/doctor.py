"""`stream-engine doctor`."""

from typer import Exit

from stream_engine.cli import options


def command(
    config: options.ConfigFile = None,
    data_dir: options.DataDir = None,
    broker: options.Broker = None,
) -> None:
    """Check Bluetooth, broker, storage and config, and say what to do."""
    from stream_engine.cli.checks import examine

    failed = False
    for subject, (verdict, text) in examine(config, data_dir, broker):
        print(f"{verdict:<5} {subject:<14} {text}", flush=True)
        failed |= verdict == "FAIL"
    raise Exit(int(failed))
