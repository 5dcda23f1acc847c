"""The login service under a real `systemd --user`, in qemu: install, crash, logout and login, upgrade, uninstall."""

import shlex
import sys
from pathlib import Path

import pytest

from tests.rigs import guest, programs

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

# What a desktop's session is to systemd.
SESSION = "[Unit]\nBindsTo=graphical-session.target\n"
SCRIPT = """
export PATH="$SCRIPTS:/usr/bin:/early" HOME=/home/ada XDG_RUNTIME_DIR=/run/user/0 LANG=C.UTF-8 DISPLAY=:none
export PYTHONPYCACHEPREFIX=/tmp/bytecode SYSTEMD_PAGER=cat SYSTEMD_COLORS=0
mkdir -p /run/systemd/system $XDG_RUNTIME_DIR; cd $HOME
/early/mount -t cgroup2 cgroup /sys/fs/cgroup
mkdir /sys/fs/cgroup/user
sh -c 'echo $$ >/sys/fs/cgroup/user/cgroup.procs; exec "$0" --user' "$SYSTEMD" &

await() { n=0; until eval "$1"; do n=$((n + 1)); [ $n -lt 300 ] || { echo "never: $1"; exit 1; }; sleep 1; done; }
pid() { systemctl --user show --value -p MainPID tailbell.service; }
rings() {
    await '! tailbell status | grep -q "No listener"'
    echo "{\\"event\\": \\"permission\\", \\"session\\": \\"$1\\", \\"cwd\\": \\"/$1\\"}" | tailbell hook generic
    await "tailbell history | grep -q 'rang .*$1'"
    echo "STEP $1"
}
await 'systemctl --user start session.target 2>/dev/null'

tailbell install --no-trial; rings installed
tailbell install --no-trial | grep "Listener: already set up"

former=$(pid); kill -KILL $former
await '[ $(pid) != $former ] && [ $(pid) != 0 ]'; rings crashed

former=$(pid); systemctl --user stop session.target
await '[ $(pid) = 0 ] && [ ! -e /proc/$former ]'; echo "STEP logged-out"
systemctl --user start session.target
await '[ $(pid) != 0 ]'; rings logged-in

former=$(pid); echo older >.local/state/tailbell/service-code
tailbell install --no-trial | grep "Listener: restarted"
[ ! -e /proc/$former ]; rings upgraded

former=$(pid); tailbell uninstall
[ ! -e /proc/$former ]
[ -z "$(find .config/systemd -name 'tailbell*')" ]
systemctl --user stop session.target; systemctl --user start session.target
[ $(pid) = 0 ]; echo "STEP uninstalled"
"""


def test_the_unit_from_install_to_uninstall(scratch):
    programs.debian("systemctl", "systemd")
    programs.debian("python3")
    systemd = Path("/lib/systemd/systemd").resolve()
    root = guest.new_root(scratch)
    (root / "lib/systemd").symlink_to(systemd.parent)
    (root / "etc/machine-id").write_text("1" * 32 + "\n")
    files = {
        ".config/systemd/user/session.target": SESSION,
        ".tailbell/config": "TAILBELL_RENDERER=console\nTAILBELL_NTFY_SERVER=http://127.0.0.1:9\n",
    }
    for name, text in files.items():
        (root / "home/ada" / name).parent.mkdir(parents=True)
        (root / "home/ada" / name).write_text(text)

    # At the same paths, so that this environment's Python runs there as it does here.
    folders = {Path(sys.base_prefix).resolve(), programs.ROOT, Path(sys.prefix)}
    shares = {each: each for each in sorted(folders) if not each.is_relative_to("/usr")}
    variables = f"SCRIPTS={shlex.quote(str(Path(sys.executable).parent))} SYSTEMD={systemd}"
    console = guest.run(root, variables + SCRIPT, shares)
    steps = [line.split()[1] for line in console.splitlines() if line.startswith("STEP ")]
    assert steps == ["installed", "crashed", "logged-out", "logged-in", "upgraded", "uninstalled"], console
