"""A small, seeded run of the fuzzer of commands, and the faults that longer runs have found."""

import json
import ssl
import struct

import pytest

from tests.fuzzing.commands import READERS, exercise, write_samples
from tests.running import Case


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    write_samples(folder)
    return folder


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file_never_causes_a_fault(samples, name):
    for seed in range(6):
        assert exercise(samples, name, seed) in (0, 1, 2, 3)


def test_a_delivery_whose_csar_would_start_before_the_file_does_is_damaged(samples):
    data = bytearray((samples / "delivery.zip").read_bytes())
    # The offset of the central directory is just before the last two bytes.
    data[-6:-2] = struct.pack("<I", len(data) * 2)
    (samples / "shifted.zip").write_bytes(data)
    (error,) = Case(samples).diagnostics("shifted.zip")
    assert "the archive is damaged" in error["message"]


def test_a_certificate_with_an_unknown_kind_of_key_is_refused(samples):
    rsa, unknown = bytes.fromhex("2a864886f70d010101"), bytes.fromhex("2a864886f70d01017f")
    certificate = ssl.PEM_cert_to_DER_cert((samples / "authority.pem").read_text())
    (samples / "odd.der").write_bytes(certificate.replace(rsa, unknown))
    assert Case(samples).diagnostics("delivery.zip", "--trust", "odd.der") != []


def test_a_baseline_with_a_very_long_word_is_read(samples):
    known = {"code": "unknown-type", "file": "relay", "message": "a" * 200_000 + "/b" * 200_000}
    (samples / "long.json").write_text(json.dumps({"files": [{"path": "relay", "diagnostics": [known]}]}))
    assert Case(samples).run("validate", "relay", "--baseline", "long.json").status == 0
