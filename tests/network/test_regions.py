"""Through a real proxy and over TLS, which shows the server that each key is really sent to."""

import pytest

from tests.support.keys import KEY, ZAI, in_claude_code, in_codex, in_opencode, in_pi, offered, turn_on


@pytest.mark.parametrize(
    ("keep", "service", "vendor"),
    [
        (in_claude_code(ZAI), "zai", "api.z.ai"),
        (in_claude_code(" HTTPS://API.Z.AI:443/api/anthropic/ "), "zai", "api.z.ai"),
        (in_claude_code("https://open.bigmodel.cn/api/anthropic"), "zai", "open.bigmodel.cn"),
        (in_claude_code("https://api.kimi.com/coding/"), "kimi", "api.kimi.com"),
        (in_claude_code("https://api.kimi.ai/coding"), "kimi", "api.kimi.ai"),
        (in_claude_code("https://api.minimax.io/anthropic"), "minimax", "api.minimax.io"),
        (in_claude_code("https://api.minimaxi.com/anthropic"), "minimax", "api.minimax.cn"),
        (in_claude_code("https://openrouter.ai/api"), "openrouter", "openrouter.ai"),
        (in_claude_code("https://opencode.ai/zen/go"), "opencode-go", "opencode.ai"),
        (in_codex("https://openrouter.ai/api/v1"), "openrouter", "openrouter.ai"),
        (in_opencode("zai-coding-plan"), "zai", "api.z.ai"),
        (in_opencode("zhipuai-coding-plan"), "zai", "open.bigmodel.cn"),
        (in_opencode("kimi-for-coding"), "kimi", "api.kimi.com"),
        (in_opencode("kimi-code-plan-global"), "kimi", "api.kimi.ai"),
        (in_opencode("minimax-cn-coding-plan"), "minimax", "api.minimax.cn"),
        (in_opencode("opencode-go"), "opencode-go", "opencode.ai"),
        (in_pi("zai"), "zai", "api.z.ai"),
        (in_pi("zai-coding-cn"), "zai", "open.bigmodel.cn"),
        (in_pi("kimi-coding"), "kimi", "api.kimi.com"),
        (in_pi("minimax"), "minimax", "api.minimax.io"),
    ],
)
def test_a_key_is_offered_and_then_goes_to_its_own_vendor_and_region(home, proxy, keep, service, vendor):
    keep(home)
    assert offered(home) == {service: [vendor]}
    assert not proxy.seen
    turn_on(home, service)
    assert offered(home) == {}
    assert {(seen.headers["Host"], seen.headers["Authorization"].split()[-1]) for seen in proxy.seen} == {(vendor, KEY)}
