"""WSL: a Windows toast, through PowerShell."""

from xml.etree.ElementTree import Element, SubElement, tostring

from tailbell.core.outlet import Banner
from tailbell.desk.screen import sound, tools

from ..replacing import Replacing
from .base import WindowsBackend, tag

_DEADLINE_SECONDS = 15.0  # PowerShell starts slowly
_PRELUDE = r"""
trap { [Console]::Error.WriteLine($_.Exception.Message); exit 1 }
$ProgressPreference = 'SilentlyContinue'
$app = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe'
$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]
"""
_PROBE = """
$notifier = $manager::CreateToastNotifier($app)
if ("$($notifier.Setting)" -like 'Disabled*') {
    throw 'Turn on notifications for Windows PowerShell in Settings > System > Notifications'
}
"""
_SHOW = """
$null = [Windows.Data.Xml.Dom.XmlDocument, Windows.Data.Xml.Dom.XmlDocument, ContentType = WindowsRuntime]
$document = New-Object Windows.Data.Xml.Dom.XmlDocument
$document.LoadXml($env:TOAST_XML)
$toast = [Windows.UI.Notifications.ToastNotification]::new($document)
$toast.Tag = $env:TOAST_TAG
$toast.Group = 'tailbell'
$notifier.Show($toast)
"""
_LIST = "$manager::History.GetHistory($app) | ForEach-Object { $_.Tag }"
_WITHDRAW = "$manager::History.Remove($env:TOAST_TAG, 'tailbell', $app)"


class WslToast(Replacing):
    remedy = WindowsBackend.remedy

    def probe(self) -> None:
        _run(_PROBE)

    def show(self, banner: Banner) -> str:
        toast = Element("toast", duration="long" if banner.stays else "short")
        binding = SubElement(SubElement(toast, "visual"), "binding", template="ToastGeneric")
        for line in (banner.title, banner.body):
            SubElement(binding, "text").text = line
        name = sound.on_windows(self.settings, banner.notice)
        SubElement(toast, "audio", {"src": name} if name else {"silent": "true"})
        _run(_PROBE + _SHOW, xml=tostring(toast).decode("ascii"), tag=tag(banner.notice))
        return tag(banner.notice)

    def is_up(self, handle: str) -> bool:
        return handle in _run(_LIST).split()

    def withdraw(self, handle: str) -> None:
        _run(_WITHDRAW, tag=handle)


def _run(script: str, **values: str) -> str:
    tools.find("powershell.exe", "Turn on interop and appendWindowsPath in /etc/wsl.conf")
    return tools.powershell(_PRELUDE + script, **values).run(_DEADLINE_SECONDS)
