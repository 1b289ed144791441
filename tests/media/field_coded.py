"""Field-coded H.264, which no encoder in FFmpeg can write. Every macroblock is stored plain."""

from fractions import Fraction

import av

PICTURE_PARAMETERS = bytes.fromhex("0000000168ce3880")


def code(number):
    return f"{number + 1:b}".zfill(2 * (number + 1).bit_length() - 1)


def unit(header, bits, rest=b""):
    bits += "0" * (-len(bits) % 8)
    return bytes([0, 0, 0, 1, header]) + int(bits, 2).to_bytes(len(bits) // 8) + rest


def sequence_parameters():
    """High profile with a scaling list, 16 by 32 pixels, and 25 frames a second."""
    bits = f"{100:08b}{0:08b}{30:08b}" + code(0) + code(1) + code(0) + code(0) + "0"
    bits += "11" + code(1) * 16 + "0" * 7
    bits += code(0) + code(0) + code(4) + code(2) + "0" + code(0) + code(0) + "0010"
    bits += "10000" + f"1{0x01010101:032b}{0x01010101 * 50:032b}1" + "0000" + "1"
    return unit(0x67, bits)


def field(place, number, is_bottom, is_reference, level):
    is_key = place == 0 and not is_bottom
    bits = code(0) + code(7) + code(0) + f"{number:04b}1{is_bottom}" + code(0) * is_key
    bits += f"{2 * place + is_bottom:08b}" + "0" * (is_key + is_reference) + code(0) + code(25)
    header = 0x65 if is_key else 0x41 if is_reference else 0x01
    return unit(header, bits, bytes([level] * 256 + [128] * 128 + [128]))


def write_fields(path, groups, times_each_field=False):
    """Groups of five frames, two of them out of order. Frame n has the luma 20 + n % 200."""
    with av.open(str(path), "w") as file:
        stream = file.add_mux_stream("h264", 25, width=16, height=32)
        for first in range(0, 5 * groups, 5):
            for step, (place, number) in enumerate([(0, 0), (2, 1), (1, 2), (4, 2), (3, 3)]):
                level = 20 + (first + place) % 200
                top, bottom = (field(place, number, n, place % 2 == 0, level) for n in (0, 1))
                top = (sequence_parameters() + PICTURE_PARAMETERS) * (place == 0) + top
                for half, data in enumerate([top, bottom] if times_each_field else [top + bottom]):
                    packet = av.Packet(data)
                    packet.stream, packet.time_base = stream, Fraction(1, 50)
                    packet.pts, packet.dts = (
                        2 * (first + place + 1) + half,
                        2 * (first + step) + half,
                    )
                    packet.is_keyframe = place == half == 0
                    file.mux(packet)
    return path
