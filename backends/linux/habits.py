"""What each notification daemon does that the standard leaves open."""

from typing import NamedTuple


class Habits(NamedTuple):
    quiet_property: tuple[str, str] | None = None  # the interface and the property that tell Do Not Disturb
    quiet_command: tuple[str, str] | None = None  # or the command, and its word for it
    drops_when_quiet: bool = False  # during Do Not Disturb it keeps nothing for later
    in_view: int | None = None  # how many banners it is sure to show, if that is only a few
    shows_oldest: bool = False  # those few are the oldest prompts, not the newest banners
    max_buttons: int = 4
    has_room_for_icon: bool = True


GNOME = "gnome-shell"

# By the name that the daemon gives for itself.
HABITS = {
    "dunst": Habits(quiet_property=("org.dunstproject.cmd0", "paused")),
    "Plasma": Habits(quiet_property=("org.freedesktop.Notifications", "Inhibited"), in_view=3, shows_oldest=True),
    GNOME: Habits(quiet_command=("gsettings get org.gnome.desktop.notifications show-banners", "false"), max_buttons=3),
    "Cinnamon": Habits(
        quiet_command=("gsettings get org.cinnamon.desktop.notifications display-notifications", "false")
    ),
    "Xfce Notify Daemon": Habits(
        quiet_command=("xfconf-query -c xfce4-notifyd -p /do-not-disturb", "true"), drops_when_quiet=True
    ),
    "SwayNotificationCenter": Habits(quiet_command=("swaync-client --get-dnd --skip-wait", "true")),
    "mako": Habits(quiet_command=("makoctl mode", "do-not-disturb"), in_view=5, has_room_for_icon=False),
}
