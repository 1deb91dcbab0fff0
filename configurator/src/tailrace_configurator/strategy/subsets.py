"""The shape that a transfer's `select` and `coarsen` leave of an array."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Subset:
    """Each list has a value for each dimension, or none where its key is absent."""

    start: list[int]
    size: list[int]
    stride: list[int]
    factors: list[int]
    missing: list[str]
    """Values whose absence left a list unknown."""
    problem: str | None
    """Why a list could not be worked out from the values given."""

    def _axes(self, whole: list[int]) -> list[tuple[int, int, int]]:
        """For each dimension: the start, the span, and how many elements become one."""
        ones = [1] * len(whole)
        starts = self.start or [0] * len(whole)
        sizes = self.size or [extent - start for extent, start in zip(whole, starts, strict=True)]
        steps = map(int.__mul__, self.stride or ones, self.factors or ones)
        return list(zip(starts, sizes, steps, strict=True))

    def refusal(self, whole: list[int]) -> str | None:
        """Why the job would refuse to take it from an array of this shape."""
        if self.missing or self.problem:
            return self.problem
        lists = self.start, self.size, self.stride, self.factors
        if any(len(values) not in (0, len(whole)) for values in lists):
            return f"`select` and `coarsen` need a value for each of {len(whole)} dimensions"
        if min(self.start + self.size, default=0) < 0:
            return "`select` has a negative start or size"
        if min(self.stride + self.factors, default=1) < 1:
            return "`select.stride` and `coarsen` must be at least 1"
        for extent, (start, size, _) in zip(whole, self._axes(whole), strict=True):
            # Without a size it takes at least one element, unless the array has none.
            span = size if self.size else max(size, min(extent, 1), 0)
            if start + span > extent:
                return (
                    f"`select` starts at {start:,} and spans {span:,}, outside {extent:,} elements"
                )
        return None

    def shape(self, whole: list[int] | None) -> list[int] | None:
        if whole is None and self.size:  # The result then does not depend on the array's shape.
            whole = [max(self.start, default=0) + size for size in self.size]
        if whole is None or self.missing or self.refusal(whole):
            return None
        return [-(-size // step) for _, size, step in self._axes(whole)]

    def share(self, own: list[int], whole: list[int]) -> list[int]:
        """What is left of a box of shape `own`, on a rank that has the most."""
        axes = zip(own, self._axes(whole), strict=True)
        return [-(-min(extent, size) // step) for extent, (_, size, step) in axes]
