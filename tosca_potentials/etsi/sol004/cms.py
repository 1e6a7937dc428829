"""Verifies detached CMS signatures (RFC 5652) with pyHanko. Importing this needs the extra `signatures`."""

from __future__ import annotations

import asyncio
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from asn1crypto import cms, pem
from asn1crypto.x509 import Certificate
from attrs import frozen

from tosca_potentials.diagnostics.spans import Source

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # of algorithms that pyHanko imports, and a user need not know of
    from pyhanko.keys import load_certs_from_pemder_data
    from pyhanko.sign.general import match_issuer_serial
    from pyhanko.sign.validation.generic_cms import validate_sig_integrity
    from pyhanko_certvalidator import CertificateValidator, ValidationContext
    from pyhanko_certvalidator.errors import PathBuildingError, ValidationError

_WEAK_ALGORITHMS = ("md2", "md5", "sha1")


class SignatureError(Exception):
    """The message says what is wrong, as a sentence about the signature or certificate, without naming its file."""


@frozen
class Signature:
    """A detached CMS signature of one signer."""

    signer: cms.SignerInfo
    certificates: tuple[Certificate, ...]
    """Those that are inside it."""
    algorithm: str
    """Of the digest that it signs, as hashlib names it."""


def read_certificates(data: bytes) -> list[Certificate]:
    """All that a PEM or DER file holds. Raises SignatureError."""
    with _malformed_as("it is not an X.509 certificate in PEM or DER"):
        certificates = list(load_certs_from_pemder_data(_as_plain_pem(data) or data))
        # The parser is lazy, so this is where damage shows.
        if not [certificate.native for certificate in certificates]:
            raise ValueError
    return certificates


def read_signatures(data: bytes) -> list[Signature]:
    """One for each signer, from PEM or DER. Raises SignatureError."""
    with _malformed_as("it is not a CMS signature in PEM or DER"):
        text = _as_plain_pem(data)
        content = cms.ContentInfo.load(pem.unarmor(text)[2] if text else data)
        if content["content_type"].native != "signed_data" or not content["content"]["signer_infos"]:
            raise ValueError
        inside = [choice.chosen for choice in content["content"]["certificates"] if choice.name == "certificate"]
        return [
            Signature(signer, tuple(inside), signer["digest_algorithm"]["algorithm"].native)
            for signer in content["content"]["signer_infos"]
        ]


def _as_plain_pem(data: bytes) -> bytes | None:
    """Returns PEM without the byte order mark, UTF-16 or indentation that an editor gave it, or None if it is not PEM."""
    text = "\n".join(line.strip() for line in Source("", data).lines).encode()
    return text if pem.detect(text) else None


def verify(signature: Signature, digest: bytes, certificates: Sequence[Certificate]) -> Certificate:
    """Checks that the signature is one of `digest`, and gives the signer's certificate. Raises SignatureError."""
    with _malformed_as("it is damaged, or made with an algorithm that is not supported"):
        candidates = (*signature.certificates, *certificates)
        signer = next((certificate for certificate in candidates if _is_signer(signature, certificate)), None)
        if signer is None:
            raise SignatureError("the signer's certificate is neither inside it nor in the package")
        is_intact, is_genuine = validate_sig_integrity(signature.signer, signer, "data", digest)
        if not is_intact:
            raise SignatureError("what it covers has changed since it was signed")
        if not is_genuine:
            raise SignatureError(f"it was not made with the key of {_name_of(signer)}")
    return signer


def check_trust(
    signature: Signature, signer: Certificate, certificates: Sequence[Certificate], trusted: Sequence[Certificate]
) -> None:
    """Checks that a chain of certificates that are valid today leads to a trusted one. Raises SignatureError.

    Nothing is fetched, so revocation is not checked.
    """
    if signature.algorithm in _WEAK_ALGORITHMS:
        raise SignatureError(f"it is made with {signature.algorithm.upper()}, which can be forged")
    with _malformed_as("a certificate is damaged, or made with an algorithm that is not supported"):
        usage = signer.key_usage_value
        if usage is not None and not usage.native & {"digital_signature", "non_repudiation"}:
            raise SignatureError(f"the certificate of {_name_of(signer)} is not one for signing")
        # The validator takes any root for an issuer, whatever the root says of itself.
        roots = [root for root in trusted if root.sha256 == signer.sha256 or _may_issue(root)]
        context = ValidationContext(trust_roots=roots, allow_fetching=False)
        validator = CertificateValidator(signer, [*signature.certificates, *certificates], context)
        try:
            # In a thread of its own, since the caller's may be running an event loop.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, validator.async_validate_path()).result()
        except PathBuildingError:
            raise SignatureError(f"no trusted certificate is, or has issued, that of {_name_of(signer)}") from None
        except ValidationError as error:
            raise SignatureError(f"the certificate of {_name_of(signer)} is refused ({error})") from None


def _may_issue(certificate: Certificate) -> bool:
    """Whether it allows the signing of other certificates. One with no extensions, as old roots are, does."""
    constraints, usage = certificate.basic_constraints_value, certificate.key_usage_value
    is_authority = constraints is None or bool(constraints["ca"].native)
    return is_authority and (usage is None or "key_cert_sign" in usage.native)


def _is_signer(signature: Signature, certificate: Certificate) -> bool:
    identifier = signature.signer["sid"]
    if identifier.name == "subject_key_identifier":
        return bool(certificate.key_identifier == identifier.chosen.native)
    return match_issuer_serial(identifier.chosen, certificate)


def _name_of(certificate: Certificate) -> str:
    return f"'{certificate.subject.human_friendly}'"


@contextmanager
def _malformed_as(message: str) -> Iterator[None]:
    """The ASN.1 parser has no exception of its own, and raises built-in ones of any kind for bad input."""
    try:
        yield
    except SignatureError:
        raise
    except Exception:
        raise SignatureError(message) from None
