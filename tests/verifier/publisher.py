"""The same question, asked of the publisher's implementation in transformers."""

import torch
import transformers
from tokenizers import Tokenizer


@torch.no_grad()
def publishers_log_odds(folder, picture, sentences):
    model = transformers.SmolVLMForConditionalGeneration.from_pretrained(folder)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    pixels = torch.from_numpy(picture).permute(2, 0, 1)[None, None] / 127.5 - 1
    across = len(picture) // model.config.vision_config.patch_size // model.config.scale_factor
    # What its chat template and its processor make of one picture that is not split into tiles.
    image = f"<fake_token_around_image><global-img>{'<image>' * across**2}<fake_token_around_image>"
    yes, no = tokenizer.encode(" Yes No").ids
    for sentence in sentences:
        asked = f"Question: Is it true that the image shows {sentence}?\nGive a very brief answer."
        text = f"<|im_start|>User:{image}{asked}<end_of_utterance>\nAssistant:"
        ids = torch.tensor([tokenizer.encode(text).ids])
        logits = model(input_ids=ids, pixel_values=pixels, logits_to_keep=1).logits[0, -1]
        yield float(logits[yes] - logits[no])
