"""Debian's kernel under qemu's software emulation. The guest has no network card, and borrows this machine's /usr."""

import shlex
import shutil
import subprocess
from pathlib import Path

from tests.rigs import debs, programs

_FOR_SHARING = ("virtio_pci", "9pnet_virtio", "9p")
_INIT = """#!/busybox sh
/busybox --install -s /early
export PATH=/early
mount -t proc proc /proc; mount -t sysfs sysfs /sys; mount -t devtmpfs dev /dev
modprobe -a {modules}
{mounts}
/usr/bin/dash -e /set_up
poweroff -f
"""


def debian_tree():
    """The kernel, busybox, and the daemons that a guest may need."""
    return debs.unpacked("nfs-guest", "linux-image-amd64", "busybox-static", "kmod", "nfs-kernel-server", "rpcbind")


def new_root(folder):
    """Makes the guest's root file system, for the caller to add to."""
    root = folder / "root"
    for name in ("early", "proc", "sys", "dev", "etc", "lib", "run", "var", "tmp"):
        (root / name).mkdir(parents=True)
    links = {"bin": "usr/bin", "lib64": "usr/lib64", "lib/x86_64-linux-gnu": "/usr/lib/x86_64-linux-gnu"}
    for name, target in (links | {"var/run": "/run", "etc/mtab": "/proc/mounts"}).items():
        (root / name).symlink_to(target)
    (root / "etc/passwd").write_text("root:x:0:0::/:/bin/sh\n_rpc:x:1:1::/:/bin/false\n")
    shutil.copy(debian_tree() / "bin/busybox", root)
    return root


def run(root, script, shares, modules=(), options=()):
    """Boots, runs the shell script, and returns what was printed. `shares` maps a guest's folder to one of ours."""
    qemu, tree, folder = programs.debian("qemu-system-x86_64", "qemu-system-x86"), debian_tree(), root.parent
    command = [
        qemu,
        "-accel",
        "tcg",
        "-m",
        "1024",
        "-nographic",
        "-vga",
        "none",
        "-nic",
        "none",
        "-no-reboot",
        *options,
    ]
    command += ["-kernel", next(tree.glob("boot/vmlinuz-*")), "-initrd", folder / "initrd"]
    command += ["-append", "console=ttyS0 quiet panic=-1 mitigations=off"]
    mounts = []
    for number, (there, here) in enumerate(({"/usr": "/usr"} | shares).items()):
        command += ["-virtfs", f"local,path={here},mount_tag=share{number},security_model=none,readonly=on"]
        target = shlex.quote(str(there))
        mounts.append(
            f"mkdir -p {target}; mount -t 9p -o trans=virtio,ro,cache=loose,msize=512000 share{number} {target}"
        )

    _copy_modules(tree, root, (*_FOR_SHARING, *modules))
    (root / "set_up").write_text(script)
    (root / "init").write_text(_INIT.format(modules=" ".join((*_FOR_SHARING, *modules)), mounts="\n".join(mounts)))
    (root / "init").chmod(0o755)
    subprocess.run(f"find . | ./busybox cpio -o -H newc >{folder}/initrd", shell=True, cwd=root, check=True)
    with (folder / "console").open("w") as console:
        subprocess.run(command, stdin=subprocess.DEVNULL, stdout=console, timeout=1800, check=True)
    return (folder / "console").read_text(errors="replace")


def _copy_modules(tree, root, wanted):
    (modules,) = tree.glob("lib/modules/*")
    if not (modules / "modules.dep").exists():
        env = {"LD_LIBRARY_PATH": f"{tree}/usr/lib/x86_64-linux-gnu"}
        subprocess.run(["depmod", "-b", tree, modules.name], executable=tree / "bin/kmod", env=env, check=True)
    lines = [line.replace(":", "").split() for line in (modules / "modules.dep").read_text().splitlines()]
    for name in {"modules.dep", *(each for line in lines if Path(line[0]).stem in wanted for each in line)}:
        copy = root / modules.relative_to(tree) / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(modules / name, copy)
