import ast
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from vidwhen.core.arrays import open_numpy, read_archive


def test_no_two_threads_parse_headers_at_once(tmp_path, monkeypatch):
    np.save(tmp_path / "a.npy", [1])
    np.savez(tmp_path / "a.npz", own=[1])
    parse, inside, most = ast.literal_eval, [], []

    def slowly(text):
        inside.append(text)
        time.sleep(0.005)
        most.append(len(inside))
        inside.pop()
        return parse(text)

    def read(number):
        if number % 2:
            return open_numpy(tmp_path / "a.npy")
        return read_archive(tmp_path / "a.npz", ["own"])[0]

    monkeypatch.setattr(ast, "literal_eval", slowly)
    with ThreadPoolExecutor(4) as pool:
        assert [array[0] for array in pool.map(read, range(12))] == [1] * 12
    assert max(most) == 1
