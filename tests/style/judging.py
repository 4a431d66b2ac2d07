import torch

from lfviewer.jobs import finish
from lfviewer.style.objective import measure_grams, style_loss
from lfviewer.style.paintings import load_painting
from lfviewer.style.preprocessing import scaled_to_area, to_tensor
from lfviewer.style.vgg import vgg_job


def corner_style_loss(lf, painting_area=None):
    """How far the first view is from the style "nocturne"."""
    vgg = finish(vgg_job("vgg16", None, torch.device("cpu")))
    painting = scaled_to_area(load_painting("nocturne"), painting_area or lf.views[0, 0].size / 3)
    wanted = finish(measure_grams(vgg, to_tensor(painting, vgg.device), 4))
    return style_loss(vgg(to_tensor(lf.views[0, 0], vgg.device), wanted), wanted).item()
