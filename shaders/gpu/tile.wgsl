// Keeps the texels that a workgroup's filter reads in its shared memory, so that each is loaded once and not for every
// tap. The executor defines `REACH`, and `HALF_TEXELS`: how many half texels lie under a pixel along each axis.

const TILE = WORKGROUP * HALF_TEXELS / 2 + 2 * REACH;
var<workgroup> tile: array<vec4f, TILE.x * TILE.y>;
var<private> tile_corner: vec2i;

// A halving reads every other column. Those lie side by side, or they would queue for the same banks of memory.
fn tile_index(at: vec2i) -> i32 {
    return at.y * TILE.x + select(at.x, (at.x & 1) * (TILE.x / 2) + (at.x >> 1), HALF_TEXELS == 4);
}

fn prepare(corner: vec2i, invocation: i32) {
    tile_corner = corner / WORKGROUP * (WORKGROUP * HALF_TEXELS / 2) - REACH;
    for (var first = 0; first < TILE.x * TILE.y; first += WORKGROUP.x * WORKGROUP.y) {
        let index = u32(min(first + invocation, TILE.x * TILE.y - 1));
        let at = vec2i(vec2u(index % u32(TILE.x), index / u32(TILE.x)));
        if first + invocation < TILE.x * TILE.y {
            tile[tile_index(at)] = fetch_untiled(tile_corner + at);
        }
    }
    workgroupBarrier();
}

fn fetch_tiled(pixel: vec2i) -> vec4f {
    return tile[tile_index(pixel - tile_corner)];
}
