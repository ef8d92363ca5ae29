import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("torch_mlir")


@torch.no_grad()
def test_new_sizes_and_changed_parameters_are_seen():
    net = torch.nn.Sequential(torch.nn.Linear(5, 3), torch.nn.ReLU()).eval()
    compiled = torch.compile(net, backend="tessir", fullgraph=True, options={"threads": 2})
    for rows in (2, 2, 7):
        batch = torch.randn(rows, 5)
        torch.testing.assert_close(compiled(batch), net(batch))
        net[0].weight.data.neg_()


@torch.no_grad()
def test_a_graph_may_change_its_input_and_give_more_than_tensors():
    def step(total, values):
        total.add_(values.t())
        return total.sum(), values.shape[0], None

    total = torch.zeros(3, 2)
    result = torch.compile(step, backend="tessir", dynamic=True, fullgraph=True)(total, torch.ones(2, 3))
    assert (result[0].item(), *result[1:]) == (6.0, 2, None)
    assert total.eq(1).all()


@torch.inference_mode()
def test_types_that_numpy_or_mlir_spell_otherwise_come_back_as_they_are():
    def step(halves, pixels):
        return halves + halves, pixels + 1, pixels > 150, halves.sum()

    inputs = torch.tensor([1.5, -2.0], dtype=torch.bfloat16), torch.tensor([7, 200], dtype=torch.uint8)
    torch.testing.assert_close(torch.compile(step, backend="tessir", fullgraph=True)(*inputs), step(*inputs))


def test_a_model_runs_while_gradients_are_recorded():
    net = torch.nn.Sequential(torch.nn.Linear(5, 3), torch.nn.Tanh())
    batch = torch.randn(2, 5)
    torch.testing.assert_close(torch.compile(net, backend="tessir", fullgraph=True)(batch), net(batch))


@torch.no_grad()
def test_a_graph_may_hold_constants_and_view_an_attention():
    def step(x):
        heads = x.view(2, 3, 2, 4).transpose(1, 2)
        attended = torch.nn.functional.scaled_dot_product_attention(heads, heads, heads)
        return attended.transpose(1, 2).reshape(6, 8) * torch.tensor([1.0, 2.0]).repeat(4)

    x = torch.randn(2, 3, 8)
    torch.testing.assert_close(torch.compile(step, backend="tessir", fullgraph=True)(x), step(x))


@torch.no_grad()
def test_the_fused_ops_of_transformer_modules_are_taken_apart():
    plain = torch.nn.TransformerEncoderLayer(8, 2, 4, batch_first=True).eval()
    norm_first = torch.nn.TransformerEncoderLayer(8, 2, 4, activation="gelu", batch_first=True, norm_first=True).eval()
    x = torch.randn(2, 3, 8)
    padding = torch.tensor([[False, False, True], [False, False, False]])
    future = torch.ones(3, 3, dtype=torch.bool).triu(1)

    def step(x):
        return (
            plain(x, src_key_padding_mask=padding),
            norm_first(x, src_mask=future),
            plain.self_attn(x, x, x),
            plain.self_attn(x, x, x, need_weights=False)[0],
        )

    torch.testing.assert_close(torch.compile(step, backend="tessir", fullgraph=True)(x), step(x))


@torch.no_grad()
def test_a_view_of_an_input_comes_back_as_that_view():
    def step(x):
        return x[:, x.shape[1] // 2 :], x.view(x.shape[1], x.shape[0]).t(), x + 1

    x = torch.arange(16.0).reshape(4, 4)[1:]
    results = torch.compile(step, backend="tessir", dynamic=True, fullgraph=True)(x)
    torch.testing.assert_close(results, step(x))
    assert results[0].data_ptr() == x[:, 2:].data_ptr()


@pytest.mark.parametrize("requires_grad", [False, True])
def test_outputs_that_view_one_tensor_share_it(requires_grad):
    def step(x):
        doubled = x.t() * 2
        return doubled[:, x.shape[0] // 2 :], doubled.t()

    x = torch.arange(12.0).reshape(3, 4).requires_grad_(requires_grad)
    part, whole = torch.compile(step, backend="tessir", dynamic=True, fullgraph=True)(x)
    torch.testing.assert_close((part, whole), step(x))
    assert part.data_ptr() == whole[1:].data_ptr()


@torch.no_grad()
def test_an_output_has_the_strides_of_eager_mode():
    x = torch.arange(12.0).reshape(3, 4)
    doubled = torch.compile(lambda x: x.t() * 2, backend="tessir", fullgraph=True)(x)
    assert doubled.t().view(-1).tolist() == list(range(0, 24, 2))
