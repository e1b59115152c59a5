from travis.commands import _parser
from travis.support.shell import join_command


def test_commands_are_quoted_for_their_platform():
    words = ["travis", "--output=my review\\", "C:\\a.txt", "a&b"]
    assert join_command(words, windows=True) == 'travis "--output=my review\\\\" C:\\a.txt "a&b"'
    assert join_command(["a b"], windows=False) == "'a b'"


def test_the_launchers_flags_hold_unless_ours_are_given(monkeypatch):
    monkeypatch.setenv("ACCELERATE_USE_CPU", "True")
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", "bf16")
    plain, own = (_parser("train").parse_args(["train", *f]) for f in ([], ["--precision", "fp32"]))
    assert (plain.device, plain.precision, own.precision) == ("cpu", "bf16", "fp32")
