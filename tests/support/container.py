"""Imitates, for this process and its children, how Docker's default seccomp profile refuses namespaces."""

import ctypes
import errno
import platform
import struct

_CLONE, _UNSHARE = {"x86_64": (56, 272), "aarch64": (220, 97)}[platform.machine()]
_CLONE3, _NEW_NAMESPACES = 435, 0x7E020000
_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000
_FILTER = [
    (_LOAD, 0, 0, 0),  # the call's number
    (_IF_EQUAL, 6, 0, _CLONE3),
    (_IF_EQUAL, 4, 0, _UNSHARE),
    (_IF_EQUAL, 0, 2, _CLONE),
    (_LOAD, 0, 0, 16),  # its flags
    (_IF_ANY_BIT, 1, 0, _NEW_NAMESPACES),
    (_RETURN, 0, 0, _ALLOW),
    (_RETURN, 0, 0, _FAIL | errno.EPERM),
    (_RETURN, 0, 0, _FAIL | errno.ENOSYS),
]
_SET_SECCOMP, _NO_NEW_PRIVILEGES, _BY_FILTER = 22, 38, 2


def refuse_namespaces():
    prctl, word = ctypes.CDLL(None).prctl, ctypes.c_ulong
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in _FILTER))
    program = struct.pack("HP", len(_FILTER), ctypes.addressof(code))
    if prctl(_SET_SECCOMP, word(_BY_FILTER), program):  # only root may do it like this, as Docker does
        prctl(_NO_NEW_PRIVILEGES, word(1), word(0), word(0), word(0))
        assert prctl(_SET_SECCOMP, word(_BY_FILTER), program) == 0
