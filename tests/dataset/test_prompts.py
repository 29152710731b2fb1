import re

from hypothesis import given
from hypothesis import strategies as st

from keepform.dataset.digests import digest
from keepform.dataset.prompts import VIEW_PROMPTS, lettered_prompt


def has_chinese(text):
    return bool(re.search("[\u4e00-\u9fff]", text))


def test_prompts_are_varied_and_half_are_chinese():
    prompts = [lettered_prompt(index) for index in range(2000)]
    assert len(set(prompts)) == 2000
    assert len({prompt.split('"')[1] for prompt in prompts}) > 1600
    assert sum(map(has_chinese, prompts)) == 1000
    assert not set(prompts) & {lettered_prompt(index, seed=1) for index in range(100)}


@given(st.integers(0, 10**6), st.integers(0, 2**63 - 1), st.sampled_from(["en", "zh"]))
def test_each_prompt_quotes_text_in_its_language(index, seed, language):
    prompt = lettered_prompt(index, seed, language)
    assert has_chinese(prompt.split('"')[1]) == has_chinese(prompt) == (language == "zh")
    assert "{" not in prompt


def test_the_prompts_never_change():
    """Stored pictures are found by their prompts. If this fails, users' resumed builds would pay again."""
    assert digest([lettered_prompt(index) for index in range(2000)], VIEW_PROMPTS) == "ad88d55c8599ccd5436b9a856a4d6004"
