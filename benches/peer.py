"""What a pipeline engineer would write with OpenImageIO and OpenCV.

    python peer.py [--bloom] INPUT OUTPUT [INPUT OUTPUT...]

It applies the ACES curve and the sRGB encoding through one table over all halves. It has no FXAA.
"""

import sys

import cv2
import numpy as np
import OpenImageIO as oiio


def aces_srgb(light: np.ndarray) -> np.ndarray:
    x = np.clip(np.nan_to_num(light.astype(np.float64)), 0, 65504)
    x = np.clip(x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14), 0, 1)
    return np.where(x <= 0.0031308, 12.92 * x, 1.055 * x ** (1 / 2.4) - 0.055)


def bloomed(light: np.ndarray) -> np.ndarray:
    levels = [cv2.pyrDown(cv2.threshold(light, 1, 0, cv2.THRESH_TOZERO)[1])]
    while min(levels[-1].shape[:2]) > 16:
        levels.append(cv2.pyrDown(levels[-1]))
    glow = levels.pop()
    for level in reversed(levels):
        glow = cv2.addWeighted(level, 0.3, cv2.pyrUp(glow, dstsize=level.shape[1::-1]), 0.7, 0)
    return np.asarray(cv2.scaleAdd(cv2.resize(glow, light.shape[1::-1]), 0.1, light))


def main(arguments: list[str]) -> None:
    with_bloom = arguments[0] == "--bloom"
    paths = arguments[with_bloom:]
    with np.errstate(invalid="ignore"):
        table = np.rint(aces_srgb(np.arange(65536, dtype=np.uint16).view(np.float16)) * 255).astype(np.uint8)
    for source, output in zip(paths[::2], paths[1::2], strict=True):
        light = oiio.ImageInput.open(source).read_image(0, 0, 0, 3, "float" if with_bloom else "half")
        if with_bloom:
            light = cv2.multiply(bloomed(light), 1, dtype=cv2.CV_16F)
        # With no parameters, OpenCV writes PNG at its fastest setting.
        cv2.imwrite(output, cv2.cvtColor(table[light.view(np.uint16)], cv2.COLOR_RGB2BGR))


if __name__ == "__main__":
    main(sys.argv[1:])
