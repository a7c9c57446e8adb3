"""Run the link-healing tests through a real BlueZ and Linux kernel, in a qemu guest.

    sudo apt install qemu-system-x86 busybox-static cpio dbus-daemon
    uv run --with bumble python -m benchmarks.real_bluez [PYTEST OPTIONS]

For Debian on x86-64. The kernel and BlueZ are Debian's packages, unpacked in a temporary folder and
never installed. The guest has no network and sees this machine's files read-only, so it runs this
checkout on this Python. The processor is emulated, so it needs no privileges and takes minutes.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

MODULES = (
    *("virtio_pci", "9pnet_virtio", "9p", "hci_vhci"),
    *(
        "aes_generic",
        "ctr",
        "ecb",
        "cmac",
        "sha512_generic",
        "drbg",
        "algif_hash",
        "algif_skcipher",
    ),
)
VERDICT = "pytest ended with status"
INIT = """#!/bin/busybox sh
/bin/busybox --install /bin
mkdir /proc /host && mount -t proc proc /proc
depmod && modprobe -a {modules}
mount -t 9p -o ro,trans=virtio,cache=loose,msize=512000 host /host
mount -t proc proc /host/proc && mount -t sysfs sys /host/sys && mount -t devtmpfs dev /host/dev
mkdir /host/dev/shm && mount -t tmpfs tmp /host/dev/shm && mount -t tmpfs tmp /host/var/lib
chroot /host /bin/sh -c {command}
echo {verdict} $?
poweroff -f
"""


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout


def unpack_debian(folder):
    depends = run("apt-cache", "depends", "linux-image-amd64", text=True)
    run("apt-get", "download", "-qq", "bluez", re.search(r"Depends: (\S+)", depends)[1], cwd=folder)
    for package in folder.glob("*.deb"):
        print(package.name, flush=True)
        run("dpkg-deb", "--extract", package, folder / "debian")
    return folder / "debian"


def copy_modules(debian, root):
    """Copy the modules that the guest needs, and those that they need."""
    files = {path.name.split(".")[0].replace("-", "_"): path for path in debian.rglob("*.ko")}
    (version,) = debian.glob("lib/modules/*")
    target = root / "lib" / "modules" / version.name
    target.mkdir(parents=True)
    wanted = [name for name in MODULES if name in files]  # the rest are built in
    needed = list(wanted)
    for name in needed:
        shutil.copy(files[name], target)
        depends = re.search(rb"\0depends=([^\0]*)", files[name].read_bytes())[1].decode()
        needed += set(depends.replace("-", "_").split(",")) - {"", *needed}
    return wanted


def make_initrd(debian, root, pytest_options):
    modules = copy_modules(debian, root)
    (root / "bin").mkdir()
    shutil.copy(shutil.which("busybox"), root / "bin")
    env = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    env |= {"TMPDIR": "/dev/shm", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    env["STREAM_ENGINE_TEST_BLUETOOTHD"] = debian / "usr/libexec/bluetooth/bluetoothd"
    pytest = [sys.executable, "-m", "pytest", "tests/drivers/ble/test_healing.py", "-v"]
    pytest += ["-p", "pytest_asyncio.plugin", "-p", "pytest_timeout", "-p", "no:cacheprovider"]
    words = ["env", *(f"{name}={value}" for name, value in env.items()), *pytest, *pytest_options]
    command = f"cd {shlex.quote(str(Path(__file__).parents[1]))} && {shlex.join(words)}"
    script = INIT.format(modules=" ".join(modules), command=shlex.quote(command), verdict=VERDICT)
    (root / "init").write_text(script)
    (root / "init").chmod(0o755)
    names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
    return run("cpio", "--create", "--format=newc", "--quiet", input=names.encode(), cwd=root)


def boot(kernel, initrd):
    """Show the guest's console, and return pytest's exit status."""
    share = "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap"
    command = ["qemu-system-x86_64", "-nodefaults", "-display", "none", "-serial", "stdio"]
    command += ["-cpu", "Nehalem", "-m", "1024", "-no-reboot", "-virtfs", share]
    command += ["-kernel", kernel, "-initrd", initrd]
    command += ["-append", "console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests"]
    status = 1
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as guest:
        for line in guest.stdout:
            print(text := line.decode(errors="replace").rstrip(), flush=True)
            if text.startswith(VERDICT):
                status = int(text.removeprefix(VERDICT))
    return status


def main():
    if {"-h", "--help"} & {*sys.argv}:
        print(__doc__)
        return 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        debian = unpack_debian(folder)
        (folder / "initrd").write_bytes(make_initrd(debian, folder / "root", sys.argv[1:]))
        return boot(next(debian.glob("boot/vmlinuz-*")), folder / "initrd")


if __name__ == "__main__":
    sys.exit(main())
