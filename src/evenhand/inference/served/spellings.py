"""Undoes a tokenizer's own spelling of tokens, which some servers, such as mlx-lm's, pass on."""

import re
from collections.abc import Callable, Collection

# Byte-level BPE writes each byte as a visible character: itself if it is one, or else the next from U+0100.
_VISIBLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_BYTES = {chr(byte): byte for byte in _VISIBLE} | {
    chr(0x100 + position): byte for position, byte in enumerate(sorted({*range(256)} - {*_VISIBLE}))
}
_SPACE, _NEWLINE = "Ġ".encode(), "Ċ".encode()
_SENTENCEPIECE_SPACE = "▁".encode()
_SENTENCEPIECE_BYTE = re.compile(rb"<0x([0-9A-F]{2})>")


def decoder(tokens: Collection[bytes], written: bytes, text: str) -> Callable[[bytes], bytes]:
    """For a reply with these tokens in its lists, of which the `written` ones should spell its text.

    Byte-level spellings are real letters too, in Czech or Maltese, so the text decides.
    """
    reply, listed = text.encode(), b"".join(tokens)
    marked = any(mark in listed and mark not in reply for mark in (_SPACE, _NEWLINE))
    garbled = written not in reply and _from_byte_level(written).strip() in reply
    return _from_byte_level if marked or garbled else _from_sentencepiece


def _from_byte_level(token: bytes) -> bytes:
    try:
        return bytes(_BYTES[character] for character in token.decode())
    except (KeyError, UnicodeDecodeError):
        return _from_sentencepiece(token)


def _from_sentencepiece(token: bytes) -> bytes:
    if byte := _SENTENCEPIECE_BYTE.fullmatch(token):
        return bytes([int(byte[1], 16)])
    return token.replace(_SENTENCEPIECE_SPACE, b" ")
