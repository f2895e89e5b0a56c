fn effect(after: vec4f, before: vec4f, mask: vec4f, pixel: vec2i) -> vec4f {
    var share = mask.a;
    switch params.share {
        case RED: { share = mask.r; }
        case MEAN: { share = (mask.r + mask.g + mask.b) / 3.0; }
        case ALPHA, default: {}
    }
    share = saturate(select(share, 1.0 - share, params.is_inverted));
    // Written so that either end, and an alpha that the pass has left alone, come out bit for bit.
    return select(before + (after - before) * share, after, share == 1.0);
}
