"""The four games, as functions of the discriminator's scores."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import softplus

from hf_seqgan.images.settings import ImageTrainingSettings, Loss

Discriminator = Callable[[Tensor], Tensor]


def is_wasserstein(loss: Loss) -> bool:
    return loss.startswith("wgan")


def generator_loss(scores: Tensor, loss: Loss) -> Tensor:
    if is_wasserstein(loss):
        return -scores.mean()
    # With D = sigmoid(score), log(1 - D) is -softplus(score) and -log D is softplus(-score).
    return -softplus(scores).mean() if loss == "minimax" else softplus(-scores).mean()


def discriminator_loss(judge: Discriminator, real: Tensor, generated: Tensor, game: ImageTrainingSettings) -> Tensor:
    if is_wasserstein(game.loss):
        real_scores, scores = judge(torch.cat([real, generated])).chunk(2)
        loss = scores.mean() - real_scores.mean()
        if game.loss == "wgan-clip":
            return loss
        shares = torch.rand(len(real), *[1] * (real.dim() - 1), device=real.device)
        between = (shares * real + (1 - shares) * generated).requires_grad_()
        return loss + game.gradient_penalty * (slopes(judge(between), between) - 1).square().mean()
    real = real.detach().requires_grad_(game.r1_penalty > 0)
    real_scores = judge(real)
    loss = softplus(-real_scores).mean() + softplus(judge(generated)).mean()
    return loss + game.r1_penalty * slopes(real_scores, real).square().mean() if game.r1_penalty else loss


def slopes(values: Tensor, images: Tensor) -> Tensor:
    """`(B,)`: the length of the gradient of the sum of `values` with respect to each image."""
    (gradient,) = torch.autograd.grad(values.sum(), images, create_graph=True)
    return gradient.flatten(1).norm(dim=1)
