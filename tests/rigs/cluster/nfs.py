"""Real Linux NFS, with a server and four clients in one guest under qemu."""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import tailbell
from tests.rigs import guest, programs

_MODULES = ("virtio_blk", "crc32c_generic", "ext4", "nfsd", "nfsv3", "nfsv4", "veth")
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
"""
_PARTS = "for version in 3 4.2; do python3 -u /code/nfs_guest.py $version {} || true; done"
_PYTEST = """
unset LD_LIBRARY_PATH
mkdir /dev/pts /dev/shm; mount -t devpts devpts /dev/pts; ln -s /proc/self/fd /dev/fd; chmod 1777 /tmp
cd {root}; touch /tmp/lock; mount --bind /tmp/lock .tools/lock
TEST_SLOWDOWN=5 {python} -m pytest -p no:cacheprovider -q --tb=short --color=no --timeout 1500 {arguments} || true
"""


def run_guest(folder, *parts):
    """Runs those parts of nfs_guest.py for each version of NFS, and returns what it found, by version."""
    console, findings = _boot(_root(folder), _PARTS.format(" ".join(parts))), {}
    assert "Traceback" not in console, console
    for line in console.splitlines():
        if line.startswith("FOUND "):
            version, name, value = json.loads(line.removeprefix("FOUND "))
            findings.setdefault(version, {})[name] = value
    return findings


def run_tests(folder, *arguments):
    """Runs pytest in the guest, and returns what it printed. What the tests need must be installed already."""
    root = _root(folder)
    for name in ("passwd", "group", "ld.so.cache"):
        shutil.copy(f"/etc/{name}", root / "etc")
    with (root / "etc/passwd").open("a") as users:
        users.write("_rpc:x:999:1::/:/bin/false\n")
    (root / "root").mkdir()
    (root / "etc/machine-id").write_text("1" * 32 + "\n")
    (root / "lib/terminfo").symlink_to("/usr/lib/terminfo")
    needed = (programs.ROOT, programs.TOOLS.resolve(), sys.prefix, sys.base_prefix, "/etc/fonts", "/etc/alternatives")
    script = _PYTEST.format(root=programs.ROOT, python=sys.executable, arguments=shlex.join(arguments))
    return _boot(root, script, {path: path for path in needed}, ("-cpu", "max", "-smp", "2", "-m", "4096"))


def _boot(root, script, shares=None, hardware=()):
    folder = root.parent
    mkfs, drives = programs.debian("mkfs.ext4", "e2fsprogs"), []
    programs.debian("ip", "iproute2")
    # Inodes of 128 bytes have timestamps in whole seconds, as some servers do.
    for disk, size, inode_bytes in (("large", "128M", "256"), ("small", "8M", "128")):
        options = ["-q", "-m0", "-b4096", "-I", inode_bytes]
        subprocess.run([mkfs, *options, folder / disk, size], capture_output=True, check=True)
        drives += ["-drive", f"file={folder / disk},format=raw,if=virtio"]
    shares = {"/tree": guest.debian_tree()} | (shares or {})
    return guest.run(root, _SET_UP + script, shares, _MODULES, [*drives, *hardware])


def _root(folder):
    root, python = guest.new_root(folder), programs.debian("python3")
    for name in ("export", "run/rpcbind", "var/lib/nfs"):
        (root / name).mkdir(parents=True)
    for name in ("netconfig", "protocols", "services", "rpc"):
        shutil.copy(f"/etc/{name}", root / "etc")
    shutil.copytree(Path(tailbell.__file__).parent, root / "code/tailbell", ignore=shutil.ignore_patterns("*.pyc"))
    shutil.copy(Path(__file__).with_name("nfs_guest.py"), root / "code")
    subprocess.run([python, "-m", "compileall", "-q", "--invalidation-mode=unchecked-hash", root / "code"], check=True)
    return root
