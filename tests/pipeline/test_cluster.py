import subprocess

import psutil
from distributed import Client, LocalCluster

from tests.support import COMMAND, cli, write_ride


def test_a_cluster_gives_the_same_messages_though_a_worker_is_killed(tmp_path):
    files = [write_ride(tmp_path / f"{n}.csv", seed=n % 3) for n in range(40)]
    arguments = ["replay", "--jsonl", "--only", "state,bout,summary", *files]
    expected = cli(*arguments).stdout
    loopback = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    loopback["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        Client(cluster) as client,
    ):
        victim = min(client.run(lambda: psutil.Process().pid).values())
        command = [*COMMAND, *arguments, "--cluster", cluster.scheduler_address]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            first = process.stdout.readline()
            psutil.Process(victim).kill()
            rest = process.stdout.read()
    assert process.returncode == 0
    assert (first + rest).splitlines() == expected.splitlines()
