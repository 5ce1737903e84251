import asyncio

from tests.fakes.anthropic import KEY


async def test_import_and_export_work_beside_a_running_bot(real):
    vault = real.folder / "vault"
    vault.mkdir()
    for number in range(400):
        (vault / f"{number}.md").write_bytes(b"boiler %d\r\n" % number)
    (vault / "old.md").write_bytes(b"caf\xe9")
    await real.start()
    importing, typed = asyncio.create_task(real.finish("notes", "import", "vault")), 0
    while not importing.done():
        real.telegram.message(f"/note typed {(typed := typed + 1)}")
        await real.hear(f"/Inbox/typed {typed}.md")
        await asyncio.wait([importing], timeout=0.05)
    code, output, errors = importing.result()
    assert (code, output) == (1, "Notes: 400 added, 1 not imported.\n") and errors.startswith("old.md: Not imported.")
    real.telegram.message("/notes boiler 399")
    await real.hear("1. 399")
    assert await real.finish("notes", "export", "out") == (0, f"Notes: {400 + typed} written.\n", "")
    assert (real.folder / "out" / "7.md").read_bytes() == b"boiler 7\r\n" and "Traceback" not in real.log.read_text()


async def test_file_with_a_credential_is_named_and_stays_out_of_the_database(real):
    (vault := real.folder / "vault").mkdir()
    (vault / "bot.md").write_text(f"# My bot\n\nkey: {KEY}\n")
    (vault / "work.md").write_text("sk-ant-dummy-of-another-account")
    (vault / "tea.md").write_text("The key is under the mat.")
    code, output, errors = await real.finish("notes", "import", "vault")
    assert (code, output) == (1, "Notes: 1 added, 2 not imported.\n")
    assert "bot.md: Not imported. Line 3 holds a key" in errors and "work.md: Not imported. Line 1" in errors
    assert b"dummy" not in real.stored() + errors.encode()


async def test_wrong_folder_or_workspace_is_one_line_and_makes_nothing(real):
    assert await real.finish("notes", "import", "nowhere") == (1, "", "secretary: nowhere is not a folder.\n")
    code, _, errors = await real.finish("notes", "export", "out")
    assert code == 1 and "nothing to export" in errors and list(real.folder.iterdir()) == []
