"""Verdicts and scores on real files: PolyU's 100 crop pairs, which are all good, and frames of two steady bursts."""

from collections import Counter

import numpy as np
from outside import shared

from imaging.decoding.decoder import Decoder
from imaging.pairs.analysis import Reference, analyze
from imaging.pairs.results import Figures
from imaging.scores.encoded import score


def report(title: str, pairs: dict[str, Figures]) -> None:
    print(f"{title}: {dict(Counter(str(found.verdict) for found in pairs.values()))}")
    print("  reasons:", dict(Counter(reason.code for found in pairs.values() for reason in found.reasons)))
    print(f"  least kept {min(found.kept for found in pairs.values()):.1%}")


def main() -> None:
    with Decoder() as decoder:
        for folder in ("CroppedImages", "OriginalImages"):
            pairs, swapped, scores = {}, {}, []
            for real in sorted(shared(f"data/polyu/{folder}").glob("*_[rR]eal.JPG")):
                mean = real.with_stem(real.stem[:-4] + "mean")
                clean, noisy = decoder.decode(mean), decoder.decode(real)
                pairs[real.stem] = analyze(Reference(clean), noisy).figures
                swapped[real.stem] = analyze(Reference(noisy), clean).figures
                scores.append(score(decoder.read_encoded(mean), decoder.read_encoded(real)))
            report(f"PolyU {folder}", pairs)
            for name, found in pairs.items():
                if found.verdict != "accept":
                    print(f"  {name}: {found.verdict}. {found.reasons[0].message}")
            psnr, ssim = np.mean([(each.psnr, each.ssim) for each in scores], axis=0)
            print(f"  mean PSNR {psnr:.2f} dB, SSIM {ssim:.4f}")
            report(f"PolyU {folder}, roles swapped", swapped)
        for burst in ("imx296", "tripod-iso3200"):
            first, *others = (decoder.decode(path) for path in sorted(shared(f"data/bursts/{burst}").iterdir()))
            reference = Reference(first)
            pairs = {frame.info.name: analyze(reference, frame).figures for frame in others}
            report(f"{burst}, each frame against the first", pairs)
            print("  shifts:", {found.shift for found in pairs.values()})


if __name__ == "__main__":
    main()
