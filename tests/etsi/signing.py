"""Signs a copy of `service_templates/relay` with OpenSSL, as a vendor would."""

import hashlib
import shutil
import subprocess
import zipfile

import pytest

from tests.etsi.packages import MANIFEST, META, edit


def openssl(case, command):
    if not shutil.which("openssl"):
        pytest.skip("there is no openssl on the PATH")
    subprocess.run(["openssl", *command.split()], cwd=case.folder, capture_output=True, check=True)


def make_certificates(case):
    """Writes keys and certificates: `vendor`, which `authority` issued, and an unrelated `stranger`."""
    new = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN={0} -keyout {0}.key -out {0}.pem"
    openssl(case, new.format("authority") + " -addext keyUsage=keyCertSign")
    openssl(case, new.format("stranger"))
    leaf = "-addext basicConstraints=CA:FALSE -addext keyUsage=digitalSignature"
    openssl(case, new.format("vendor") + f" -CA authority.pem -CAkey authority.key {leaf}")


def sign(case, file, options=""):
    """A detached CMS signature."""
    openssl(
        case,
        f"cms -sign -binary -md sha256 -in {file} -signer vendor.pem -inkey vendor.key -outform PEM -out signature.cms {options}",
    )
    return (case.folder / "signature.cms").read_text()


def deliver(case, signature, with_certificate=True):
    with zipfile.ZipFile(case.folder / "delivery.zip", "w") as archive:
        archive.write(case.folder / "relay.csar", "relay.csar")
        archive.writestr("relay.cms", signature)
        if with_certificate:
            archive.write(case.folder / "vendor.pem", "relay.cert")
    return "delivery.zip"


def sign_manifest(case, but=None):
    """Lists every file in the manifest, and appends a signature of that text."""
    shutil.copy(case.folder / "vendor.pem", case.folder / "relay/relay.cert")
    edit(case, META, "ETSI-Entry-Manifest", "ETSI-Entry-Certificate: relay.cert\nETSI-Entry-Manifest")
    manifest = case.folder / MANIFEST
    text = manifest.read_text().partition("Source:")[0]
    for path in sorted(manifest.parent.rglob("*")):
        if path.is_file() and path != manifest and path.name != but:
            text += f"Source: {path.relative_to(manifest.parent)}\nAlgorithm: SHA-256\nHash: {hashlib.sha256(path.read_bytes()).hexdigest()}\n\n"
    manifest.write_text(text)
    manifest.write_text(text + sign(case, MANIFEST, "-nocerts"))
