"""Where the elements of an array lie in its buffer, and how BLAS can describe that."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

Shape = tuple[int, ...]


class View(NamedTuple):
    """The strides and the offset count elements, or bytes if there are `blocks`."""

    shape: Shape
    strides: Shape
    dtype: np.dtype[Any]
    offset: int = 0
    #: GGUF's name for the blocks, which lie along the axis whose stride is 1.
    blocks: str = ""

    @staticmethod
    def dense(shape: Shape, dtype: np.dtype[Any]) -> "View":
        return View(shape, tuple(math.prod(shape[i + 1:]) for i in range(len(shape))), dtype)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_dense(self) -> bool:
        """In C's order."""
        axes = zip(self.shape, self.strides, View.dense(self.shape, self.dtype).strides)
        return all(size == 1 or stride == dense for size, stride, dense in axes)

    @property
    def span(self) -> range:
        """From its lowest element to its highest."""
        reaches = [(size - 1) * stride for size, stride in zip(self.shape, self.strides)]
        lowest = self.offset + sum(min(reach, 0) for reach in reaches)
        return range(lowest, lowest + sum(map(abs, reaches)) + 1 if self.size else lowest)

    def transposed(self) -> "View":
        """With its last two axes exchanged."""
        shape, strides = (x[:-2] + x[:-3:-1] for x in (self.shape, self.strides))
        return self._replace(shape=shape, strides=strides)

    def with_axis(self, position: int) -> "View":
        """With a further axis of size 1."""
        shape, strides = (x[:position] + (1,) + x[position:] for x in (self.shape, self.strides))
        return self._replace(shape=shape, strides=strides)

    def row_ld(self) -> int | None:
        """The leading dimension of its matrices in the row-major layout, if that fits them."""
        (rows, cols), (row_stride, col_stride) = self.shape[-2:], self.strides[-2:]
        if self.blocks:
            return row_stride if col_stride == 1 else None
        if cols > 1 and col_stride != 1 or rows > 1 and row_stride < cols:
            return None
        return row_stride if rows > 1 else cols

    def storage(self) -> tuple[bool, int] | None:
        """Whether its matrices are row-major, and their leading dimension, if they have one."""
        by_rows, by_columns = self.row_ld(), self.transposed().row_ld()
        return (True, by_rows) if by_rows else (False, by_columns) if by_columns else None


class Axis(NamedTuple):
    """One axis of a stack, with the stride of each operand along it."""

    size: int
    strides: Shape


def stack_axes(stack: Shape, views: Sequence[View]) -> list[Axis]:
    """The fewest axes that broadcast the matrices of `views` over `stack`, outermost first."""
    axes: list[Axis] = []
    for position, size in enumerate(stack, start=-len(stack) - 2):
        strides = tuple(view.strides[position]
                        if len(view.shape) >= -position and view.shape[position] > 1 else 0
                        for view in views)
        if size == 1:
            continue
        if axes and axes[-1].strides == tuple(stride * size for stride in strides):
            size *= axes.pop().size
        axes.append(Axis(size, strides))
    return axes


def batches(axes: list[Axis], views: Sequence[View]) -> tuple[Axis, list[Shape]]:
    """The longest axis, for a strided batch, and the operands' offsets in each such batch."""
    *outer, longest = sorted(axes) or [Axis(1, (0,) * len(views))]
    offsets = [tuple(view.offset + sum(i * axis.strides[operand] for i, axis in zip(index, outer))
                     for operand, view in enumerate(views))
               for index in itertools.product(*(range(axis.size) for axis in outer))]
    return longest, offsets
