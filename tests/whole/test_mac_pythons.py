"""What the Pythons of a Mac get wrong: Apple's stub, Homebrew's upgrades, and python.org's missing roots."""

import os
import ssl
import sys
from types import SimpleNamespace

import pytest

from tailbell.channels import web
from tailbell.core.settings import Settings
from tailbell.host.setup import library
from tests.rigs.channels.services import certify_localhost


@pytest.mark.skipif(not os.path.exists("/usr/bin/python3"), reason="needs /usr/bin/python3")
@pytest.mark.skipif(os.path.exists("/usr/libexec/platform-python"), reason="that one would be taken first")
@pytest.mark.parametrize(("has_tools", "is_passed_over"), [("false", True), ("true", False)])
def test_a_hook_whose_python_is_gone_never_starts_apples_stub(installed, has_tools, is_passed_over):
    installed.write(".tailbell/python", "/gone/python3\n")
    installed.script("xcode-select", f"#!/bin/sh\n{has_tools}\n")
    installed.script("python", '#!/bin/sh\ntouch "$HOME/the next was taken"\n')
    installed.session().prompt()
    assert (installed.home / "the next was taken").exists() == is_passed_over


def test_hooks_run_homebrews_python_by_the_path_that_outlasts_an_upgrade(tmp_path, monkeypatch):
    cellar, opt = tmp_path / "Cellar/python@3.13/3.13.2", tmp_path / "opt/python@3.13"
    (cellar / "bin").mkdir(parents=True)
    (cellar / "bin/python3.13").symlink_to(os.path.realpath(sys.executable))
    opt.parent.mkdir()
    opt.symlink_to(cellar)
    in_a_venv = {"prefix": "venv", "base_prefix": "base", "_base_executable": cellar / "bin/python3.13"}
    monkeypatch.setattr(library, "sys", SimpleNamespace(platform="darwin", executable="venv/python", **in_a_venv))
    assert library._best_python() == str(opt / "bin/python3.13")


def test_a_python_without_roots_trusts_the_macs(laptop, monkeypatch):
    certificate, _ = certify_localhost(laptop)
    monkeypatch.setenv("SSL_CERT_FILE", "")
    monkeypatch.delenv("SSL_CERT_FILE")
    monkeypatch.setattr(web, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(web, "_MACOS_ROOTS", str(certificate))
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: SimpleNamespace(cafile=None, capath=None))
    web.Web("ntfy", Settings("", {}))
    assert ssl.create_default_context().cert_store_stats()["x509"] == 1
