"""The whole accuracy curve beside scikit-learn's prediction for one k, and leave-one-out's memory.

python -m benchmarks.evaluate CIFAR_10_DIR
"""

import resource
import sys

import knn_studio as ks
from benchmarks.timing import best_of, print_table

PEER_QUERIES = 2_000


def main(path: str) -> None:
    data = ks.open_dataset(path)
    ks.evaluate(data, 1, sample=10)  # Compiles.
    ours, _ = best_of(2, lambda: ks.evaluate(data, 100))
    both, _ = best_of(1, lambda: ks.evaluate(data))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

    from sklearn.neighbors import KNeighborsClassifier

    rows = [["kNN Studio: test images, every k from 1 to 100, index included", f"{ours:.1f} s", ""]]
    for kind in ("uint8", "float32"):
        peer = KNeighborsClassifier(10, algorithm="brute")
        peer.fit(data.train.vectors.astype(kind), data.train.labels)
        queries = data.test.vectors[:PEER_QUERIES].astype(kind)
        seconds, _ = best_of(1, lambda peer=peer, queries=queries: peer.predict(queries))
        seconds *= len(data.test) / PEER_QUERIES
        rows.append([f"scikit-learn, {kind}: k=10", f"{seconds:.1f} s", f"{seconds / ours:.1f}x"])
    rows.append([f"kNN Studio: leave-one-out too, in {peak:.0f} MB at most", f"{both:.1f} s", ""])
    print_table(["Job", "Time", "Our lead"], rows)


if __name__ == "__main__":
    main(sys.argv[1])
