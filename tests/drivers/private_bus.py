"""A dbus-daemon of a test's own, so that no test ever touches the machine's Bluetooth."""

import asyncio
import shutil
import tempfile
from pathlib import Path

# The limit is the system bus's own, so that a leak fails here as it would there.
CONFIG = """<busconfig><listen>{address}</listen><auth>EXTERNAL</auth>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
</policy><limit name="max_connections_per_user">256</limit></busconfig>"""


class PrivateBus:
    def __init__(self, program="dbus-daemon"):
        self._program = program
        self._folder = Path(tempfile.mkdtemp(prefix="bus"))  # a socket's path must be short
        self.address = f"unix:path={self._folder / 'socket'}"
        self.env = {"DBUS_SYSTEM_BUS_ADDRESS": self.address}

    async def start(self):
        self._folder.mkdir(0o700, exist_ok=True)
        config = self._folder / "bus.conf"
        config.write_text(CONFIG.format(address=self.address))
        options, pipe = (
            (f"--config-file={config}", "--nofork", "--print-address"),
            asyncio.subprocess.PIPE,
        )
        self._daemon = await asyncio.create_subprocess_exec(
            self._program, *options, stdout=pipe, stderr=pipe
        )
        address = (await self._daemon.stdout.readline()).decode()
        assert address.startswith(self.address), await self._daemon.stderr.read()

    async def stop(self):
        self._daemon.terminate()
        await self._daemon.communicate()
        shutil.rmtree(self._folder)
