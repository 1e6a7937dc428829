"""No message shows a password or a token, however it was mistyped."""

import pytest

SECRET = "hunter2"
FORMATS = ("text", "json", "sarif", "github")


def assert_fails_without_showing_it(folder, *arguments):
    for output_format in FORMATS:
        done = folder.run("validate", *arguments, "--format", output_format)
        assert done.status in (1, 2)
        assert SECRET not in done.out + done.err


@pytest.mark.parametrize(
    "text",
    [
        "password: !hunter2",
        "password: !!hunter2",
        "password: !a!hunter2 x",
        "password: *hunter2",
        "password: &hunter2 [*hunter2]",
        "password: &hunter2",
        "password: @hunter2",
        'password: "hunter2\\q"',
        "password: [hunter2]",
        "password: {hunter2}",
        "password:hunter2",
        "{password:hunter2}",
        "{password: a,hunter2}",
        "accounts: {admin:hunter2}",
        "accounts: {admin:hunter2, admin:hunter2}",
        "accounts: {admin=hunter2}",
        "accounts: hunter2",
        "accounts: [hunter2]",
    ],
)
def test_in_an_inputs_file(case, text):
    folder = case("secrets")
    (folder.folder / "inputs.yaml").write_text(text)
    assert_fails_without_showing_it(folder, "service.yaml", "--inputs", "inputs.yaml")


@pytest.mark.parametrize(
    "arguments",
    [
        ["-i", "accounts={admin:hunter2}"],
        ["-i", "accounts={admin: !hunter2}"],
        ["-i", "accounts={admin: *hunter2}"],
        ["-i", "accounts={admin: a,hunter2}"],
        ["-i", "accounts=admin:hunter2"],
        ["-i", "hunter2"],
        ["-i", "=hunter2"],
        ["-i", "pasword=hunter2"],
        ["-i", "accounts={}", "password=hunter2"],
        ["--inptu=password=hunter2"],
        ["--inputs", "password=hunter2"],
        ["-i", "password", "hunter2"],
        ["-i", "password:hunter2=="],
    ],
    ids=" ".join,
)
def test_on_the_command_line(case, arguments):
    folder = case("secrets")
    assert_fails_without_showing_it(folder, "service.yaml", *arguments)
    assert SECRET not in folder.run("graph", "service.yaml", *arguments).err


@pytest.mark.parametrize(
    "url",
    [
        "https://example.org/types.yaml?private_token=hunter2",
        "https://example.org/raw?ref=main&token=hunter2&x=1",
        "https://example.org/types.yaml?hunter2",
        "https://me:hunter2@example.org/types.yaml",
        "https://me:hunter2/a@example.org/types.yaml",
        "https://me:a@hunter2@example.org/types.yaml",
        "https://hunter2@example.org/types.yaml",
        "https://example.org/my types/raw?token=hunter2",
        "raw?token=hunter2",
        "{url: 'types/raw?token=hunter2', repository: shop}",
        "{url: types.yaml, repository: 'https://example.org/?token=hunter2'}",
    ],
)
@pytest.mark.parametrize("options", [[], ["--map-url", "https://example.org=."]], ids=["", "mapped"])
def test_in_the_url_of_an_import(case, url, options):
    folder = case("secrets")
    (folder.folder / "importer.yaml").write_text(f"tosca_definitions_version: tosca_2_0\nimports:\n  - {url}\n")
    assert_fails_without_showing_it(folder, "importer.yaml", *options)
