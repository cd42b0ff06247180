"""An ordinary PyTorch training loop, with cuDNN, cuBLAS and a replayed graph."""
import torch
from torch import nn

torch.manual_seed(0)
model = nn.Sequential(nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16), nn.ReLU(), nn.Flatten(), nn.Linear(16 * 14 * 14, 10))
model.cuda()
optimizer = torch.optim.Adam(model.parameters())
images, labels = torch.randn(64, 3, 16, 16).cuda(), torch.randint(10, (64,)).cuda()
losses = []
for step in range(20):
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(images), labels)
    loss.backward()
    optimizer.step()
    losses.append(loss.item())

graph = torch.cuda.CUDAGraph()
with torch.no_grad(), torch.cuda.graph(graph):
    doubled = (images * 2).sum()
graph.replay()
print("learned" if losses[-1] < losses[0] and torch.allclose(doubled, images.sum() * 2) else "failed")
