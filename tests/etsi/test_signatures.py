"""Signed deliveries and signed manifests."""

import sys
import textwrap
import zipfile
from pathlib import Path

import pytest

from tests.etsi.packages import (
    MANIFEST,
    POOL,
    counts,
    edit,
    pack,
    plan,
    validate,
)
from tests.etsi.signing import deliver, make_certificates, openssl, sign, sign_manifest


@pytest.fixture
def vendor(relay):
    """The package, with keys and certificates."""
    make_certificates(relay)
    return relay


@pytest.mark.parametrize("certificate", ["beside the signature", "inside the signature"])
def test_a_signed_delivery_opens_and_its_signer_is_checked_only_with_trust(vendor, certificate):
    beside = certificate == "beside the signature"
    delivery = deliver(vendor, sign(vendor, pack(vendor), "-nocerts" * beside), beside)
    for options, signature in (
        ([], "signer-not-checked"),
        (["--trust", "authority.pem"], "trusted"),
        (["--trust", "vendor.pem"], "trusted"),
    ):
        entry = validate(vendor, delivery, *options)
        assert (entry["valid"], entry.get("signature")) == (True, signature), entry["diagnostics"]
    assert not validate(vendor, delivery, "--trust", "stranger.pem")["valid"]
    assert counts(plan(vendor, delivery, "--flavour", "solo"), "VNF/box") == [2]


def test_a_delivery_that_changed_after_signing_is_an_error_with_or_without_trust(vendor):
    signature = sign(vendor, pack(vendor))
    assert validate(vendor, deliver(vendor, signature))["valid"]
    edit(vendor, POOL, "num_virtual_cpu: 8", "num_virtual_cpu: 9")
    pack(vendor)
    for options in ([], ["--trust", "authority.pem"]):
        entry = validate(vendor, deliver(vendor, signature), *options)
        assert (entry["valid"], entry["signature"]) == (False, "invalid")


def test_pem_may_be_saved_by_any_editor(vendor):
    signature, authority = sign(vendor, pack(vendor)), (vendor.folder / "authority.pem").read_text()
    for encoding, indent in (("utf-8-sig", ""), ("utf-16", ""), ("ascii", "    ")):
        (vendor.folder / "saved.pem").write_text(textwrap.indent(authority, indent), encoding, newline="\r\n")
        delivery = deliver(vendor, textwrap.indent(signature, indent).encode(encoding))
        assert validate(vendor, delivery, "--trust", "saved.pem")["signature"] == "trusted"


def test_with_trust_an_unsigned_package_is_an_error(vendor):
    assert not validate(vendor, pack(vendor), "--trust", "authority.pem")["valid"]


def test_the_signature_in_a_manifest_is_verified(vendor):
    sign_manifest(vendor)
    assert validate(vendor, pack(vendor))["valid"]
    assert validate(vendor, "relay.csar", "--trust", "authority.pem")["valid"]
    assert not validate(vendor, "relay.csar", "--trust", "stranger.pem")["valid"]
    edit(vendor, MANIFEST, "vnf_package_version: 1.0", "vnf_package_version: 1.1")
    assert not validate(vendor, pack(vendor))["valid"]


def test_with_trust_a_file_that_the_signed_manifest_leaves_out_is_an_error(vendor):
    sign_manifest(vendor, but="pool.yaml")
    assert validate(vendor, pack(vendor))["valid"]
    assert not validate(vendor, "relay.csar", "--trust", "authority.pem")["valid"]


def test_a_delivery_that_compresses_its_csar_again_opens_too(vendor):
    signature = sign(vendor, pack(vendor), "-noattr -keyid")
    with zipfile.ZipFile(vendor.folder / "delivery.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(vendor.folder / "relay.csar", "release/relay.csar")
        archive.writestr("release/relay.cms", signature.replace("\n", "\r\n"))
    assert validate(vendor, "delivery.zip", "--trust", "authority.pem")["signature"] == "trusted"
    assert "worker" in vendor.json("graph", "delivery.zip!release/relay.csar!Definitions/pool.yaml")["nodes"]


def test_a_certificate_that_only_bears_the_trusted_name_is_not_trusted(vendor):
    openssl(vendor, "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=authority -keyout other.key -out other.pem")
    delivery = deliver(vendor, sign(vendor, pack(vendor)))
    assert [error["code"] for error in validate(vendor, delivery, "--trust", "other.pem")["error"]] == [
        "untrusted-package"
    ]


def test_a_damaged_signature_or_certificate_is_an_error(vendor):
    lines = sign(vendor, pack(vendor)).splitlines(keepends=True)
    for signature in ("", "signed", "".join(lines[:5] + lines[-1:])):
        assert validate(vendor, deliver(vendor, signature))["signature"] == "invalid"
    errors = validate(vendor, deliver(vendor, "".join(lines)), "--trust", MANIFEST)["error"]
    assert "unreadable-file" in [error["code"] for error in errors]


def test_nothing_may_follow_the_signature_of_a_manifest(vendor):
    sign_manifest(vendor)
    with (vendor.folder / MANIFEST).open("a") as manifest:
        manifest.write("Source: ChangeLog.txt\n")
    entry = validate(vendor, "relay", "--trust", "authority.pem")
    assert (entry["valid"], entry["signature"]) == (False, "invalid")


def test_a_file_may_have_a_signature_of_its_own(vendor):
    (vendor.folder / "relay/ChangeLog.sig.cms").write_text(sign(vendor, "relay/ChangeLog.txt"))
    with (vendor.folder / MANIFEST).open("a") as manifest:
        manifest.write("\nSource: ChangeLog.txt\nSignature: ChangeLog.sig.cms\n")
    assert validate(vendor, "relay")["valid"]
    (vendor.folder / "relay/ChangeLog.txt").write_text("changed")
    assert [error["code"] for error in validate(vendor, "relay")["error"]] == ["invalid-signature"]


def test_without_the_extra_a_signature_is_a_warning_and_nothing_is_trusted(vendor, monkeypatch):
    delivery = deliver(vendor, sign(vendor, pack(vendor)))
    monkeypatch.setitem(sys.modules, "tosca_potentials.etsi.sol004.signatures", None)
    assert "[signatures]" in validate(vendor, delivery)["warning"][0]["message"]
    assert not validate(vendor, delivery, "--trust", "authority.pem")["valid"]


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(
    "added", ["__MACOSX/run.sh", "relay/Scripts/.DS_Store", ".hidden/run.sh", "relay/ChangeLog.txt"]
)
def test_no_unsigned_file_hides_in_an_archive_with_a_signed_manifest(vendor, added):
    sign_manifest(vendor)
    with zipfile.ZipFile(vendor.folder / "relay.csar", "w") as archive:
        archive.writestr(added, "not signed")
        for path in filter(Path.is_file, (vendor.folder / "relay").rglob("*")):
            archive.write(path, path.relative_to(vendor.folder))
    entry = validate(vendor, "relay.csar", "--trust", "authority.pem")
    assert (entry["signature"], [error["code"] for error in entry["error"]]) == ("invalid", ["untrusted-package"])


def test_a_package_that_has_lost_a_signed_file_is_not_called_trusted(vendor):
    sign_manifest(vendor)
    (vendor.folder / "relay/Files/guide.txt").unlink()
    assert validate(vendor, "relay", "--trust", "authority.pem")["signature"] == "invalid"


def test_trusting_a_signer_does_not_trust_the_certificates_that_it_issues(vendor):
    for suffix in ("pem", "key"):
        (vendor.folder / f"vendor.{suffix}").rename(vendor.folder / f"signer.{suffix}")
    new = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=other -keyout vendor.key -out vendor.pem"
    openssl(vendor, f"{new} -CA signer.pem -CAkey signer.key")
    delivery = deliver(vendor, sign(vendor, pack(vendor)))
    assert validate(vendor, delivery, "--trust", "signer.pem")["signature"] == "invalid"


def test_of_two_signers_either_may_be_the_trusted_one(vendor):
    delivery = deliver(vendor, sign(vendor, pack(vendor), "-signer stranger.pem -inkey stranger.key"))
    for trusted in ("authority.pem", "stranger.pem"):
        assert validate(vendor, delivery, "--trust", trusted)["signature"] == "trusted"
