import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.negatives import false_share, timed_actions
from vidwhen.datasets.negatives import mine_negatives, negatives_in_time, random_negatives
from vidwhen.datasets.read import read_labels
from vidwhen.text.tagging import NOUN, OTHER, VERB, HantaTagger, Tagged, tag_sentences


def tagged(sentence):
    """A verb, then nouns and perhaps "in"."""
    words = ["person", *sentence.split()]
    kinds = [NOUN, VERB, *(OTHER if word == "in" else NOUN for word in words[2:])]
    return Tagged(kinds, words, [0] * len(words), [0] * len(words))


def partners_of_first(*videos):
    """Each video is its sentences, with commas between."""
    labels = [(str(n), text) for n, video in enumerate(videos) for text in video.split(", ")]
    mined = mine_negatives([video for video, _ in labels], [tagged(text) for _, text in labels])
    return {labels[number][1] for number in mined[0] if number >= 0}


FAR = ("wash cup", "wash plate", "eat food", "eat cake", "read book", "read note")


def test_a_noun_or_a_verb_is_replaced_and_not_added_or_dropped():
    assert partners_of_first("open door", "fix door", *FAR) == {"fix door"}
    assert partners_of_first("open door", "open box", *FAR) == {"open box"}
    assert "open door hall" not in partners_of_first("open door", "open door hall", *FAR)


def test_a_video_that_has_the_word_under_another_label_is_no_negative():
    assert "fix door" not in partners_of_first("open door", "fix door, open box", *FAR)


def test_words_that_label_the_same_videos_are_taken_for_one():
    alike = ["close box, shut box"] * 2
    assert "shut door" in partners_of_first("close door", "shut door", *FAR * 3)
    assert "shut door" not in partners_of_first("close door", "shut door", *alike, *FAR * 3)


def test_another_place_does_not_make_another_action():
    assert "laugh in hall" not in partners_of_first("laugh in kitchen", "laugh in hall", *FAR)


@settings(max_examples=8)
@given(st.lists(st.tuples(*[st.sampled_from("abcd")] * 3), min_size=1, max_size=25))
def test_negatives_are_mutual_repeat_and_never_match(labels):
    videos, tags = [video for video, *_ in labels], [tagged(f"{v} {n}") for _, v, n in labels]
    mined = mine_negatives(videos, tags)
    assert np.array_equal(mined, mine_negatives(videos, tags))
    for partners in (mined, random_negatives(videos)):
        for label, turn in np.argwhere(partners >= 0):
            other = partners[label, turn]
            assert partners[other, turn] == label and videos[other] != videos[label]
    for label, turn in np.argwhere(mined >= 0):
        assert (videos[mined[label, turn]], *labels[label][1:]) not in labels


def test_few_wrong_videos_of_charades_show_the_action(data):
    examples = read_labels(data / "charades-clip/train.csv").examples
    tags = tag_sentences([example.text for example in examples], HantaTagger())
    mined = mine_negatives([e.video for e in examples], [tags[e.text] for e in examples])
    assert false_share(examples, mined, timed_actions(data)) < 0.12
    assert (mined >= 0).mean() > 0.9


def test_a_negative_in_time_is_of_the_same_video_and_never_true_at_the_moment():
    random = np.random.default_rng(0)
    videos, texts = (list(map(str, random.integers(count, size=300))) for count in (30, 12))
    spans = [(start, start + 4) for start in random.uniform(0, 30, 300)]
    partners = negatives_in_time(videos, texts, spans)
    assert (partners >= 0).any(axis=1).mean() > 0.7
    for label, others in enumerate(partners):
        for other in set(others.tolist()) - {-1}:
            assert videos[other] == videos[label]
            same = [n for n in range(300) if (videos[n], texts[n]) == (videos[other], texts[other])]
            assert all(abs(spans[n][0] - spans[label][0]) >= 4 for n in same)
