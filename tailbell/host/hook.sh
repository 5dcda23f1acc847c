# shellcheck shell=sh
# Sourced by the command that is registered with an agent. $1 is the agent's name; $2 may be
# "approve", or "if-waiting" to start Python only while a prompt is open; $3 is where the code is, for the plugin.
agent=$1
library=${3:-$HOME/.tailbell/lib}
module=hook
case ${2-} in
approve)
    module=answers.waiting_hook
    ;;
if-waiting)
    set -- "$HOME/.tailbell/waiting/"*
    [ -e "$1" ] || exit 0
    ;;
esac

# The interpreter that `install` found may be gone after an upgrade, or absent on this node.
python=
[ -r "$HOME/.tailbell/python" ] && IFS= read -r python <"$HOME/.tailbell/python"
for python in "$python" /usr/libexec/platform-python /usr/bin/python3 python3 python; do
    [ -x "$python" ] || command -v "$python" >/dev/null || continue
    exec "$python" -I -S -c 'import marshal, sys
sys.path.insert(0, sys.argv[1])
try:
    exec(*marshal.loads(open(f"{sys.argv[1]}/bundles/{sys.argv[2]}.{sys.implementation.cache_tag}", "rb", 0).read()))
except Exception:
    pass  # it only saves time: see setup/bundle.py
from tailbell.host.'"$module"' import main
main(*sys.argv[2:])' "$library" "$agent" "$PPID"
done
