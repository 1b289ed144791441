"""Write the default encoder's embeddings of the scorer's vocabulary, which are shipped.

Embedding it on a user's machine would add about a minute to the first search.
"""

import numpy as np

from vidwhen.encoders.load import load_encoder
from vidwhen.localize.zero_shot.concepts import embed_vocabulary, embeddings_path
from vidwhen.localize.zero_shot.params import DEFAULT

if __name__ == "__main__":
    arrays = embed_vocabulary(DEFAULT.vocabulary, load_encoder().embed_text)
    halved = {name: array.astype(np.float16) for name, array in arrays.items()}
    np.savez_compressed(embeddings_path(DEFAULT.vocabulary), **halved)
