"""Real Linux NFS: Debian's kernel under qemu's software emulation, with a server and four clients in one guest.

The guest has no network card. It borrows this machine's /usr, read-only.
"""

import json
import shutil
import subprocess
from pathlib import Path

import tailbell

from . import debs, programs

_MODULES = (
    "virtio_pci",
    "virtio_blk",
    "9pnet_virtio",
    "9p",
    "crc32c_generic",
    "ext4",
    "nfsd",
    "nfsv3",
    "nfsv4",
    "veth",
)
_INIT = f"""#!/busybox sh
/busybox --install -s /early
export PATH=/early
mount -t proc proc /proc; mount -t sysfs sysfs /sys; mount -t devtmpfs dev /dev
modprobe -a {" ".join(_MODULES)}
mount -t 9p -o trans=virtio,ro,cache=loose,msize=512000 usr /usr
mount -t 9p -o trans=virtio,ro,cache=loose,msize=512000 tree /tree
/usr/bin/dash -e /set_up
poweroff -f
"""
_SET_UP = """
export PATH=/usr/bin:/usr/sbin:/tree/sbin:/tree/usr/sbin:/early
export LD_LIBRARY_PATH=/tree/usr/lib/x86_64-linux-gnu:/tree/lib/x86_64-linux-gnu
/early/date -s 2030-01-01T00:00:00 -D %FT%T  # so that the run falls within one segment's hour

/early/hostname server; ip link set lo up
mount /dev/vda /export; mkdir /export/small; mount /dev/vdb /export/small
mount -t nfsd nfsd /proc/fs/nfsd
echo 10 >/proc/fs/nfsd/nfsv4gracetime
options=rw,async,no_root_squash,no_subtree_check,crossmnt
printf '%s\\n' "/export *($options,fsid=0)" "/export/small *($options,fsid=1)" >/etc/exports
touch /var/lib/nfs/etab /var/lib/nfs/rmtab
rpcbind; exportfs -a; rpc.mountd; rpc.nfsd 4
for n in 1 2 3 4; do
    ip netns add client$n
    ip link add to$n type veth peer name out netns client$n
    ip address add 10.9.$n.1/24 dev to$n; ip link set to$n up
    ip -n client$n address add 10.9.$n.2/24 dev out; ip -n client$n link set out up
    mkdir -p /client$n/3 /client$n/4.2
    nsenter --net=/run/netns/client$n unshare -u sh -c "hostname client$n
        mount.nfs 10.9.$n.1:/export /client$n/3 -o vers=3,nolock,proto=tcp
        mount.nfs 10.9.$n.1:/ /client$n/4.2 -o vers=4.2"
done
for version in 3 4.2; do python3 -u /code/nfs_guest.py $version $PARTS || true; done
"""


def run_guest(folder, *parts):
    """Runs those parts of nfs_guest.py for each version of NFS, and returns what it found, by version."""
    qemu = programs.debian("qemu-system-x86_64", "qemu-system-x86")
    mkfs = programs.debian("mkfs.ext4", "e2fsprogs")
    programs.debian("ip", "iproute2")
    tree = debs.unpacked("nfs-guest", "linux-image-amd64", "busybox-static", "kmod", "nfs-kernel-server", "rpcbind")
    command = [qemu, "-accel", "tcg", "-m", "1024", "-nographic", "-vga", "none", "-nic", "none", "-no-reboot"]
    command += ["-kernel", next(tree.glob("boot/vmlinuz-*")), "-initrd", _initrd(folder, tree, parts)]
    command += ["-append", "console=ttyS0 quiet panic=-1 mitigations=off"]
    # Inodes of 128 bytes have timestamps in whole seconds, as some servers do.
    for disk, size, inode_bytes in (("large", "128M", "256"), ("small", "8M", "128")):
        options = ["-q", "-m0", "-b4096", "-I", inode_bytes]
        subprocess.run([mkfs, *options, folder / disk, size], capture_output=True, check=True)
        command += ["-drive", f"file={folder / disk},format=raw,if=virtio"]
    for tag, path in (("usr", "/usr"), ("tree", tree)):
        command += ["-virtfs", f"local,path={path},mount_tag={tag},security_model=none,readonly=on"]
    with (folder / "console").open("w") as console:
        subprocess.run(command, stdin=subprocess.DEVNULL, stdout=console, timeout=1800, check=True)

    console, findings = (folder / "console").read_text(errors="replace"), {}
    assert "Traceback" not in console, console
    for line in console.splitlines():
        if line.startswith("FOUND "):
            version, name, value = json.loads(line.removeprefix("FOUND "))
            findings.setdefault(version, {})[name] = value
    return findings


def _initrd(folder, tree, parts):
    root, python = folder / "root", programs.debian("python3")
    for name in ("early", "proc", "sys", "dev", "usr", "tree", "export", "etc", "run/rpcbind", "var/lib/nfs", "tmp"):
        (root / name).mkdir(parents=True)
    links = {"bin": "usr/bin", "lib64": "usr/lib64", "lib/x86_64-linux-gnu": "/usr/lib/x86_64-linux-gnu"}
    (root / "lib").mkdir()
    for name, target in (links | {"var/run": "/run", "etc/mtab": "/proc/mounts"}).items():
        (root / name).symlink_to(target)
    for name in ("netconfig", "protocols", "services", "rpc"):
        shutil.copy(f"/etc/{name}", root / "etc")
    (root / "etc/passwd").write_text("root:x:0:0::/:/bin/sh\n_rpc:x:1:1::/:/bin/false\n")
    shutil.copy(tree / "bin/busybox", root)
    _copy_modules(tree, root)
    shutil.copytree(Path(tailbell.__file__).parent, root / "code/tailbell", ignore=shutil.ignore_patterns("*.pyc"))
    shutil.copy(Path(__file__).with_name("nfs_guest.py"), root / "code")
    subprocess.run([python, "-m", "compileall", "-q", "--invalidation-mode=unchecked-hash", root / "code"], check=True)
    (root / "set_up").write_text(f"PARTS='{' '.join(parts)}'{_SET_UP}")
    (root / "init").write_text(_INIT)
    (root / "init").chmod(0o755)
    subprocess.run(f"find . | ./busybox cpio -o -H newc >{folder}/initrd", shell=True, cwd=root, check=True)
    return folder / "initrd"


def _copy_modules(tree, root):
    (modules,) = tree.glob("lib/modules/*")
    if not (modules / "modules.dep").exists():
        env = {"LD_LIBRARY_PATH": f"{tree}/usr/lib/x86_64-linux-gnu"}
        subprocess.run(["depmod", "-b", tree, modules.name], executable=tree / "bin/kmod", env=env, check=True)
    lines = [line.replace(":", "").split() for line in (modules / "modules.dep").read_text().splitlines()]
    for name in {"modules.dep", *(each for line in lines if Path(line[0]).stem in _MODULES for each in line)}:
        copy = root / modules.relative_to(tree) / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(modules / name, copy)
