struct Frame {
    // The rows of the projection.
    rows: array<vec4f, 4>,
    size: vec2f,
    values: array<f32>,
}

@group(0) @binding(0) var<storage, read> frame: Frame;

fn project(position: vec3f) -> vec4f {
    return vec4f(position, 1.0) * mat4x4f(frame.rows[0], frame.rows[1], frame.rows[2], frame.rows[3]);
}

// Filters by hand, as the CPU does. Samplers round their weights, and not every one has a border.
fn read_level(
    atlas: texture_2d_array<f32>, place: vec4f, repeats: vec2<bool>, borders: vec2<bool>, is_smooth: bool,
) -> vec4f {
    let outer = textureDimensions(atlas);
    let top = vec2u(outer.x - ATLAS_MARGIN, (2u * outer.y - 1u) / 3u);
    let level = u32(place.w);
    let before = max(level, 1u) - 1u;
    let corner = vec2i(select(vec2u(top.x - (top.x >> before) + before, top.y), vec2u(0u), level == 0u));
    let last = vec2f(max(top >> vec2u(level), vec2u(1u))) - 1.0;
    let zero = vec2f(0.0);
    let at = place.xy * (last + 1.0) - select(0.0, 0.5, is_smooth);
    let low = floor(at);
    let high = low + 1.0;
    let fraction = select(zero, at - low, is_smooth);
    let near = select(1.0 - fraction, zero, borders & ((low < zero) | (low > last)));
    let far = select(fraction, zero, borders & ((high < zero) | (high > last)));
    let a = corner + vec2i(select(min(low, last), select(zero, last, repeats), low < zero));
    let b = corner + vec2i(select(max(high, zero), select(last, zero, repeats), high > last));
    let layer = i32(place.z);
    let upper = textureLoad(atlas, a, layer, 0) * near.x + textureLoad(atlas, vec2i(b.x, a.y), layer, 0) * far.x;
    let lower = textureLoad(atlas, vec2i(a.x, b.y), layer, 0) * near.x + textureLoad(atlas, b, layer, 0) * far.x;
    return upper * near.y + lower * far.y;
}

fn read_between_levels(
    atlas: texture_2d_array<f32>, place: vec4f, repeats: vec2<bool>, borders: vec2<bool>, is_smooth: bool,
) -> vec4f {
    let finer = read_level(atlas, vec4f(place.xyz, floor(place.w)), repeats, borders, is_smooth);
    let coarser = read_level(atlas, vec4f(place.xyz, ceil(place.w)), repeats, borders, is_smooth);
    return mix(finer, coarser, fract(place.w));
}

