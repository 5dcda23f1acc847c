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
    # On a Mac without the developer tools, /usr/bin/python3 only opens a dialog that offers them.
    case $python in /usr/bin/python3 | python3)
        command -v xcode-select >/dev/null && [ "$(command -v "$python")" = /usr/bin/python3 ] &&
            ! xcode-select -p >/dev/null 2>&1 && continue
        ;;
    esac
    # `exec` needs no free process, but hands the agent the status of an interpreter that fails or is killed.
    # Linux's own can be relied on, for a hook that ends at once. Otherwise it runs as a child.
    start=command
    case $module:$python in hook:/usr/libexec/platform-python | hook:/usr/bin/python3)
        [ -d /proc ] && start=exec
        ;;
    esac
    "$start" "$python" -I -S -c 'import gc, marshal, sys
gc.set_threshold(10000)  # the hook is over before then
sys.path.insert(0, sys.argv[1])
try:
    exec(*marshal.loads(open(f"{sys.argv[1]}/bundles/{sys.argv[2]}.{sys.implementation.cache_tag}", "rb", 0).read()))
except Exception:
    pass  # it only saves time: see setup/bundle.py
try:
    from tailbell.host.'"$module"' import main
    main(*sys.argv[2:])
finally:
    sys.exit(0)' "$library" "$agent" "$PPID"
    exit 0
done

# There is no Python, so this tells `doctor` where. Apptainer keeps the host's name, and other containers have their own.
where=${APPTAINER_CONTAINER:-${SINGULARITY_CONTAINER-}}
[ -n "$where" ] || read -r where </proc/sys/kernel/hostname
umask 077
printf '%s\n' "$where" >"$HOME/.tailbell/no-python"
exit 0
