import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.processes import SHARED
from trainrank.catalog.hugging_face import MODEL_TYPES
from trainrank.catalog.models import find_architecture, listed_architectures
from trainrank.errors import UserError

SAMPLES = SHARED / "samples/models"
PLAIN = {"num_hidden_layers": 12, "hidden_size": 512, "num_attention_heads": 64}
PLAIN |= {"intermediate_size": 1376, "vocab_size": 60000, "max_position_embeddings": 2048}
MIXTURE = PLAIN | {"num_local_experts": 16, "num_experts_per_tok": 2}
NARROW = MIXTURE | {"moe_intermediate_size": 96}
LATENT = NARROW | {"kv_lora_rank": 64, "qk_rope_head_dim": 16}
LATENT |= {"qk_nope_head_dim": 32, "v_head_dim": 32}
KEYS = {
    **dict.fromkeys(["deepseek_v2", "deepseek_v3", "kimi_k2"], LATENT),
    **dict.fromkeys(["glm4_moe", "qwen2_moe", "qwen3_moe"], NARROW),
    **dict.fromkeys(["gpt_oss", "mixtral", "olmoe"], MIXTURE),
    "bloom": {"n_layer": 12, "n_embed": 512, "n_head": 64, "vocab_size": 60000},
    "gpt2": {"n_layer": 12, "n_embd": 512, "n_head": 64, "vocab_size": 60000, "n_positions": 2048},
    "mpt": {"n_layers": 12, "d_model": 512, "n_heads": 64, "vocab_size": 60000},
    "gemma4_text": PLAIN | {"hidden_size_per_layer_input": 0},
    "nemotron": PLAIN | {"num_key_value_heads": 8},
}
# Counted by transformers 5.27.1 on the meta device; kimi_k2 as deepseek_v3, whose code it uses.
COUNTS = {
    "bloom": 68_550_656, "deepseek_v2": 175_701_248, "deepseek_v3": 172_727_552,
    "gemma": 307_753_472, "gemma2": 270_017_024, "gemma3_text": 270_023_168,
    "gemma4_text": 305_675_776, "glm4_moe": 98_308_608, "gpt2": 69_598_208,
    "gpt_neox": 91_004_032, "gpt_oss": 524_668_352, "granite": 99_398_144,
    "kimi_k2": 172_727_552, "llama": 99_398_144, "mistral": 93_893_120,
    "mixtral": 474_427_904, "mpt": 68_481_536, "nemotron": 85_451_776,
    "olmo": 99_385_344, "olmo2": 99_410_432, "olmo3": 99_410_432,
    "olmoe": 479_945_216, "opt": 61_333_632, "phi3": 99_398_144,
    "qwen2": 96_264_704, "qwen2_moe": 201_551_360, "qwen3": 237_813_248,
    "qwen3_moe": 96_547_520, "smollm3": 62_779_904, "starcoder2": 54_177_280,
}  # fmt: skip
CHANGED_COUNTS = [
    ("llama", {"attention_bias": True}, 99_422_720),
    ("llama", {"mlp_bias": True}, 99_437_312),
    ("llama", {"head_dim": 32}, 137_146_880),
    ("llama", {"tie_word_embeddings": True}, 68_678_144),
    ("gemma", {"tie_word_embeddings": False}, 338_473_472),
    ("gpt2", {"num_key_value_heads": 2}, 69_598_208),
    ("glm4_moe", {"use_qk_norm": True}, 98_308_800),
    ("deepseek_v3", {"q_lora_rank": None}, 125_523_200),
    ("gemma4_text", {"num_hidden_layers": 8}, 225_908_224),
    ("qwen2_moe", {"decoder_sparse_step": 2, "mlp_only_layers": [1, 2]}, 139_214_848),
]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.integers(0, 70) | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=4,
)
OTHER_KEYS = """model_type text_config attn_config head_dim layer_types sliding_window q_lora_rank
sliding_window_pattern use_sliding_window max_window_layers mlp_only_layers decoder_sparse_step
first_k_dense_replace per_layer_config enable_moe_block tie_word_embeddings expansion_ratio"""


def config(model_type, **changes):
    return {"model_type": model_type} | KEYS.get(model_type, PLAIN) | changes


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    file = tmp_path_factory.mktemp("models") / "mine.json"

    def read(content):
        file.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return find_architecture(str(file))

    return read


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("meta-llama/Meta-Llama-3.1-8B-Instruct", "llama-3.1-8b"),
        (" llama3_1 8B ", "llama-3.1-8b"),
        ("Llama-3.3-70B", "llama-3.1-70b"),
        ("Llama-2-70b-chat-hf", "llama-2-70b"),
        ("mistralai/Mixtral-8x7B-Instruct-v0.1", "mixtral-8x7b"),
        ("Mistral-7B-Instruct-v0.3", "mistral-7b-v0.3"),
        ("DeepSeek-V3-Base", "deepseek-v3"),
        ("GPT-3 175B", "gpt3-175b"),
    ],
)
def test_a_name_is_found_however_it_is_typed(typed, name):
    assert find_architecture(typed).name == name


@pytest.mark.parametrize("typed", ["llama-31-8b", "llama-3-18b", "deepseek-v4", "", "nan", "-8B"])
def test_a_similar_name_is_not_taken_for_a_listed_one(typed):
    with pytest.raises(UserError, match="Unknown model"):
        find_architecture(typed)


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(UserError, match=r"Did you mean llama-3\.1-405b"):
        find_architecture("meta-llama/lama-3.1-405b")


def test_no_listed_name_hides_another():
    assert all(find_architecture(name) is shape for name, shape in listed_architectures().items())


@given(st.text() | st.text("./~\0a8B-e", max_size=8) | st.just("x" * 5000))
def test_any_text_is_a_model_or_is_refused(typed):
    with suppress(UserError):
        assert find_architecture(typed).parameters > 0


def test_a_folder_wins_over_a_listed_name_only_when_typed_as_a_path(tmp_path):
    for name in ("gpt2", "8B"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "config.json").write_text(json.dumps(config("llama")))
    assert find_architecture("gpt2", tmp_path) == listed_architectures()["gpt2"]
    for typed in ("./gpt2", "gpt2/", "gpt2/config.json", "8B"):
        found = find_architecture(typed, tmp_path)
        assert (found.name, found.parameters) == (typed.strip("./").split("/")[0], COUNTS["llama"])
    with pytest.raises(UserError, match="mpt-7b does not exist"):
        find_architecture("./mpt-7b", tmp_path)
    with pytest.raises(UserError, match=r"config\.json cannot be used: no such file"):
        find_architecture(".", tmp_path)


@pytest.mark.parametrize(
    ("typed", "name"),
    [("1.5b", "1.5B"), ("6.7e9", "6.7B"), ("6658859008.0", "6.66B"), ("30b-a3b", "30B-A3B")],
)
def test_a_size_is_named_briefly(typed, name):
    assert find_architecture(typed).name == name


def test_8b_has_the_shape_of_llama():
    shape = find_architecture("8B")
    assert (shape.layers, shape.hidden, shape.kv_heads, shape.ffn) == (32, 4096, 8, 14336)


@pytest.mark.parametrize("typed", ["8", "9M", "11T", "1e999", "8B-A8B", "8B-A9B", "1T-A1B"])
def test_an_impossible_size_is_refused(typed):
    with pytest.raises(UserError, match="must be"):
        find_architecture(typed)


@given(st.floats(7, 13), st.floats(0.01, 0.999) | st.just(1))
def test_a_size_gets_a_typical_shape_within_one_percent(power, share):
    total = round(10**power)
    active = max(5 * 10**6, int(total * share) + (share < 1))
    shape = find_architecture(f"{total}-A{active}" if share < 1 else str(total))
    assert shape.parameters == pytest.approx(total, rel=0.01)
    assert shape.active_parameters == pytest.approx(active, rel=0.01)
    assert shape.is_assumed
    assert shape.layers % 4 == shape.heads % shape.kv_heads == 0
    assert 0 < shape.top_k < shape.experts if share < 1 else 1.5 < shape.ffn / shape.hidden < 7


@pytest.mark.parametrize(
    ("model_type", "changes", "count"), [(t, {}, COUNTS[t]) for t in MODEL_TYPES] + CHANGED_COUNTS
)
def test_parameters_are_those_that_transformers_builds(read, model_type, changes, count):
    assert read(config(model_type, **changes)).parameters == count


@pytest.mark.parametrize(
    ("keys", "layers"),
    [
        (config("llama", sliding_window=256), 0),
        (config("mistral"), 12),
        (config("mistral", sliding_window=None), 0),
        (config("gemma3_text"), 10),
        (config("qwen2", sliding_window=256, max_window_layers=5), 0),
        (config("qwen2", use_sliding_window=True, max_window_layers=5), 7),
    ],
)
def test_windows_follow_each_types_rule(read, keys, layers):
    assert read(keys).window_layers == layers


def test_wider_heads_of_full_layers_cost_more_flops(read):
    shape = read({"model_type": "gemma4", "text_config": config("gemma4_text")})
    assert shape.attention_flops(512) == 4 * 64 * (10 * 256 + 2 * 512) * 512 / 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (config("qwen3_next"), 'model_type "qwen3_next" is not supported; give a size'),
        (config("gemma4_text", num_kv_shared_layers=4), "num_kv_shared_layers 4 is not"),
        (config("mpt", attn_config={"attn_type": "multiquery_attention"}), "attn_type"),
        (config("opt", word_embed_proj_dim=256), "word_embed_proj_dim 256 is not"),
        (config("llama", num_local_experts=8), "num_local_experts 8 is not"),
        (config("qwen3", layer_types=["linear_attention"] * 12), "layer_types"),
        (config("deepseek_v3", v_head_dim=64), "v_head_dim 64 is not"),
        (config("mixtral", num_experts_per_tok=17), "from 1 to 16, not 17"),
        (config("llama", vocab_size=None), "vocab_size is missing"),
        (config("llama", tie_word_embeddings="no"), "must be a bool"),
        *[(config("gpt2", n_embd=n), "n_embd must be") for n in (-1, 0, True, 1.5, "8", 10**30)],
        ({}, "model_type is missing"),
        ([], "not a JSON object"),
        (b"{", "not valid JSON"),
        pytest.param(b"[" * 500_000, "not valid JSON", id="deep"),
        pytest.param(b" " * 2**21, "larger than 1 MB", id="large"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(read, content, cause):
    with pytest.raises(UserError, match=rf"mine\.json .*{cause}"):
        read(content)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_read(read, encoding):
    assert read(json.dumps(config("llama")).encode(encoding)) == read(config("llama"))


@given(
    st.sampled_from(sorted(MODEL_TYPES)),
    st.dictionaries(st.sampled_from([*LATENT, *OTHER_KEYS.split()]), JSON, max_size=2),
)
def test_any_config_is_read_or_refused(read, model_type, changes):
    with suppress(UserError):
        shape = read(config(model_type) | changes)
        assert 0 < shape.active_parameters <= shape.parameters
        assert shape.flops_per_token(4096) > 0


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="needs shared/samples")
@pytest.mark.parametrize(
    ("folder", "total", "active"),
    [
        ("gpt2", 124_439_808, 124_439_808),
        ("Meta-Llama-3.1-8B", 8_030_261_248, 8_030_261_248),
        ("Meta-Llama-3.1-70B", 70_553_706_496, 70_553_706_496),
        ("Qwen3-8B", 8_190_735_360, 8_190_735_360),
        ("Qwen3-32B", 32_762_123_264, 32_762_123_264),
        ("Qwen3-30B-A3B", 30_532_122_624, 3_353_032_704),
        ("Qwen3-235B-A22B", 235_093_634_560, 22_190_763_520),
        ("Mixtral-8x7B-v0.1", 46_702_792_704, 12_879_925_248),
        ("DeepSeek-V3", 671_026_404_352, 37_552_282_624),
        ("gpt-oss-20b", 20_914_757_184, pytest.approx(4.187e9, abs=5e5)),
        ("gpt-oss-120b", 116_829_156_672, pytest.approx(5.712e9, abs=5e5)),
        ("gemma-4-26B-A4B", 25_233_141_760, pytest.approx(3.82e9, rel=1e-3)),
    ],
)
def test_real_configs_and_their_catalog_entries_have_the_known_counts(folder, total, active):
    for shape in (find_architecture(f"./{folder}", SAMPLES), find_architecture(folder)):
        assert (shape.parameters, shape.active_parameters) == (total, active)
