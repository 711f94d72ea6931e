"""The set-up that the docs give, in a real Neovim."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.shared import ROOT
from tests.support.texts import UNQUOTED_NUMBER, changed

SESSION = """
vim.cmd.edit("job.yaml")
local function rules()
  return vim.tbl_map(function(found) return found.code end, vim.diagnostic.get(0))
end
local function has(rule) return vim.tbl_contains(rules(), rule) end
assert(vim.wait(60000, function() return has("unquoted-value") end))
local at = vim.diagnostic.get(0, {severity = vim.diagnostic.severity.ERROR})[1]
local underlined = vim.api.nvim_buf_get_text(0, at.lnum, at.col, at.end_lnum, at.end_col, {})
vim.api.nvim_win_set_cursor(0, {at.lnum + 1, at.col})
vim.lsp.buf.code_action({apply = true, filter = function(action) return action.isPreferred end})
assert(vim.wait(60000, function() return not has("unquoted-value") end))
vim.cmd("silent write")
io.stdout:write(vim.json.encode(underlined))
"""


@pytest.mark.skipif(not shutil.which("nvim"), reason="needs Neovim 0.11 or later")
def test_neovim_underlines_and_fixes(tmp_path):
    (setup,) = re.findall(r"(?ms)^```lua\n(.*?)^```", (ROOT / "docs" / "editor.md").read_text())
    text = changed(("[mpirun,", "[mpirun, -x, É=😀,"), text=UNQUOTED_NUMBER).replace("\n", "\r\n")
    (tmp_path / "job.yaml").write_bytes(text.encode())
    (tmp_path / "session.lua").write_text(f'vim.cmd("filetype on")\n{setup}{SESSION}')
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        ["nvim", "--clean", "--headless", "-n", "-l", "session.lua"],
        cwd=tmp_path,
        env={"PATH": path, "HOME": str(tmp_path)},
        capture_output=True,
        timeout=150,
    )
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout) == ["4"]
    assert (tmp_path / "job.yaml").read_bytes() == text.replace("-np, 4", '-np, "4"').encode()
