"""Breaking the habit of position: crop the video in time, and move the moment within it.

The ideas are those of Zhang et al. 2021 (cropping) and Hao et al. 2022 (moving).
"""

from dataclasses import replace
from typing import Any

import torch
from pydantic import Field
from torch import Tensor

from vidwhen.training.contract import Batch, Method, Need, Repeated, Seq, Settings, Target


class MoveMomentSettings(Settings):
    """docs/methods.md describes each option."""

    chance: float = Field(default=0.5, ge=0, le=1)
    """That a video is edited."""
    crop: float = Field(default=0.5, ge=0, le=1)
    """The most that is cut from each side of the moment, as a share of that side."""
    move: bool = True


class MoveMoment(Method):
    """Edits each video round one of its moments. Those that the edit would cut stay unedited."""

    settings_type = MoveMomentSettings
    settings: MoveMomentSettings

    @classmethod
    def needs(cls, settings: Any) -> frozenset[Need]:
        return frozenset({Need.EVEN_CLIPS})

    def augment(self, batch: Batch) -> Batch:
        videos, target = batch.clips, batch.target
        rows = torch.arange(len(videos.mask), device=videos.mask.device)
        if isinstance(batch.clips, Repeated):
            videos, rows = batch.clips.videos, batch.clips.rows
        count, steps = len(videos.mask), torch.arange(videos.mask.shape[1], device=rows.device)
        is_of = rows == torch.arange(count, device=rows.device).unsqueeze(1)
        chosen = (is_of * (1 + torch.rand_like(is_of, dtype=torch.float32))).argmax(1)
        order, mask = self._edit(videos.mask, target.first[chosen], target.last[chosen] + 1)

        # A moment is whole if all of its clips have moved alike.
        shifts, sources = (steps - order)[rows], order[rows]
        inside = (sources >= target.first[:, None]) & (sources <= target.last[:, None]) & mask[rows]
        shift = shifts.gather(1, inside.to(torch.uint8).argmax(1, keepdim=True))
        is_whole = (inside & (shifts == shift)).sum(1) == target.last + 1 - target.first
        is_edited = is_whole & (torch.rand(count, device=rows.device) < self.settings.chance)[rows]

        # The unedited videos, then the edited ones, of which only those in use are made.
        used, rows = torch.unique(rows + count * is_edited, return_inverse=True)
        order, mask = torch.cat([steps.expand_as(order), order]), torch.cat([videos.mask, mask])
        clips = Repeated(_reordered(videos, used % count, order[used], mask[used]), rows)
        shift = shift[:, 0] * is_edited
        span = (target.span + shift[:, None]).clamp(min=0).minimum(clips.mask.sum(1, keepdim=True))
        moved = Target(span, target.first + shift, target.last + shift, clips)
        return replace(batch, clips=clips, target=moved)

    def _edit(self, mask: Tensor, first: Tensor, stop: Tensor) -> tuple[Tensor, Tensor]:
        """Which clip each place of the edited videos shows, and their mask."""
        first, stop, crop = first.unsqueeze(1), stop.unsqueeze(1), self.settings.crop
        count = mask.sum(1, keepdim=True)
        begin = _up_to(crop * first)
        count = count - _up_to(crop * (count - stop)) - begin
        steps = torch.arange(mask.shape[1], device=mask.device)
        length, mask = stop - first, steps < count
        at = _up_to(count - length) if self.settings.move else first - begin
        others = begin + torch.where(steps < at, steps, steps - length)
        others += length * (others >= first)
        is_moment = (steps >= at) & (steps < at + length)
        return torch.where(is_moment, first + steps - at, others) * mask, mask


def _up_to(most: Tensor) -> Tensor:
    """Whole numbers from 0 to `most`, each as likely."""
    return torch.randint_like(most, 2**31, dtype=torch.int64) % (most.long() + 1)


def _reordered(videos: Seq, numbers: Tensor, order: Tensor, mask: Tensor) -> Seq:
    """A cropped video's clips are spread over the places that the whole one had."""
    assert videos.places is not None
    sources = (mask.shape[1] * numbers[:, None] + order).flatten()
    values = videos.values.flatten(0, 1).index_select(0, sources).view(*mask.shape, -1)
    before, after = (real.sum(1, keepdim=True) for real in (videos.mask[numbers], mask))
    start, step = videos.places[numbers, :1], videos.places[numbers, :2].diff() * (before > 1)
    middles = (torch.arange(mask.shape[1], device=mask.device) + 0.5) * before / after
    return Seq(values.mul_(mask.unsqueeze(2)), mask, (start + step * (middles - 0.5)) * mask)
