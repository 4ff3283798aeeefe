"""A real agent in a guest. This is the longest test, so its file sorts first."""
import sys

from harness import machine

sys.path.append(str(machine.CHECKOUT / "tests/agents"))
import real  # noqa: E402


def test_a_real_agent_completes_a_turn_with_its_key_outside(box, internet, vm):
    agent = real.Codex(box, internet)
    agent.run("hutch", *vm, "--secret", f"{agent.variable}={agent.host}",
              command="uname -r >seen; env >>seen", timeout=900)
    assert agent.keys_sent() == {agent.key}
    assert box.read("seen").split()[0] == vm[-1].split("vmlinuz-")[1]
    assert agent.key not in box.read("seen")
