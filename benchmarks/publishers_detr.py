"""DETR as transformers runs it, for the plain baseline and for the test of our graph."""

import torch
import transformers

from vidwhen.encoders.detr.source import DETECTOR
from vidwhen.runtime.download import find_source

# The checkpoint names its ResNet's layers as timm does. transformers has the same ResNet under
# other names, which spares installing timm and torchvision.
RESNET_NAMES = {
    r"model\.conv1\.": "model.embedder.embedder.convolution.",
    r"model\.bn1\.": "model.embedder.embedder.normalization.",
    r"downsample\.0": "shortcut.convolution",
    r"downsample\.1": "shortcut.normalization",
    **{rf"\.conv{n + 1}\.": f".layer.{n}.convolution." for n in range(3)},
    **{rf"\.bn{n + 1}\.": f".layer.{n}.normalization." for n in range(3)},
    **{rf"\.layer{n + 1}\.": f".encoder.stages.{n}.layers." for n in range(4)},
}


class PublishersDetr:
    def __init__(self):
        folder = find_source(None, DETECTOR).fetch()
        backbone = transformers.ResNetConfig(out_features=["stage4"])
        config = transformers.DetrConfig(backbone_config=backbone, num_labels=91)
        self.model, report = transformers.DetrForObjectDetection.from_pretrained(
            folder, config=config, key_mapping=RESNET_NAMES, output_loading_info=True
        )
        assert not report["missing_keys"], report["missing_keys"]
        self.processor = transformers.DetrImageProcessorPil.from_pretrained(folder)

    @torch.no_grad()
    def outputs(self, pixels, **resizing):
        """For each query, the chance of each class, and a box's centre and size."""
        found = self.model(**self.processor(pixels, return_tensors="pt", **resizing))
        return found.logits[0].softmax(-1).numpy(), found.pred_boxes[0].numpy()
