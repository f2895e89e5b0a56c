// A network's 3×3 convolution. A workgroup makes 32×8 pixels, and each invocation two slices of 4×2 of them, so that
// every value that it loads is used many times. The executor defines `Real`, which is f16 where the adapter has it, the
// rings `FIRST` and `SECOND`, `DOUBLES`, `POOLS`, and `PAIRS`: how many pairs of slices a workgroup makes.

@group(1) @binding(2) var<storage> first: array<vec2u>;
@group(1) @binding(3) var<storage> second: array<vec2u>;
// For each pair, input slice, tap and slice of the pair: the columns of a 4×4 matrix.
@group(1) @binding(4) var<storage> weights: array<vec4<Real>>;
@group(1) @binding(5) var<storage> biases: array<vec4f>;

const INPUT_SLICES = FIRST.slices + SECOND.slices;
const INVOCATIONS = 32 * PAIRS;

// One slice of the 34×10 pixels under the workgroup.
var<workgroup> tile: array<vec4<Real>, 36 * 10>;

// Invocations read every fourth column. Those lie side by side, or they would queue for the same banks of memory.
fn tile_index(x: i32, y: i32) -> i32 {
    return y * 36 + (x & 3) * 9 + (x >> 2);
}

fn input(pixel: vec2i, slice: i32) -> vec2u {
    if slice < FIRST.slices {
        let own = pixel >> vec2u(u32(DOUBLES));
        if all(vec2u(own) < vec2u(FIRST.size)) {
            return first[place(FIRST, own, slice)];
        }
    } else if all(vec2u(pixel) < vec2u(SECOND.size)) {
        return second[place(SECOND, pixel, slice - FIRST.slices)];
    }
    return vec2u(0);
}

fn store(pixel: vec2i, slice: i32, sum: vec4f) {
    if pixel.x < RESULT.size.x && (pixel.y << u32(POOLS)) < rows.y && slice < RESULT.slices {
        result[place(RESULT, pixel, slice)] = packed(max(sum + biases[slice], vec4f(0.0)));
    }
}

@compute @workgroup_size(32, PAIRS)
fn convolve(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) id: vec3u) {
    let corner = vec2i(group.xy) * vec2i(32, 8) + vec2i(0, rows.x);
    let own = vec2i(i32(id.x & 7) * 4, i32(id.x >> 3) * 2);
    let pair = i32(group.z) * PAIRS + i32(id.y);
    var sums: array<vec4f, 16>;
    for (var slice = 0; slice < INPUT_SLICES; slice++) {
        workgroupBarrier();
        for (var start = 0; start < 34 * 10; start += INVOCATIONS) {
            let index = u32(start) + id.y * 32 + id.x;
            let at = vec2i(vec2u(index % 34, index / 34));
            if index < 34 * 10 {
                tile[tile_index(at.x, at.y)] = vec4<Real>(unpacked(input(corner + at - 1, slice)));
            }
        }
        workgroupBarrier();
        var inputs: array<vec4<Real>, 24>;
        for (var index = 0; index < 24; index++) {
            inputs[index] = tile[tile_index(own.x + index % 6, own.y + index / 6)];
        }
        for (var half = 0; half < 2; half++) {
            // Only one slice's share is summed in `Real`, since a whole sum in f16 would lose too much.
            var shares = array<vec4<Real>, 8>();
            for (var tap = 0; tap < 9; tap++) {
                let at = (((pair * INPUT_SLICES + slice) * 9 + tap) * 2 + half) * 4;
                let columns = array(weights[at], weights[at + 1], weights[at + 2], weights[at + 3]);
                for (var pixel = 0; pixel < 8; pixel++) {
                    let value = inputs[(pixel / 4 + tap / 3) * 6 + pixel % 4 + tap % 3];
                    let share = fma(columns[0], value.xxxx, fma(columns[1], value.yyyy, shares[pixel]));
                    shares[pixel] = fma(columns[2], value.zzzz, fma(columns[3], value.wwww, share));
                }
            }
            for (var pixel = 0; pixel < 8; pixel++) {
                sums[half * 8 + pixel] += vec4f(shares[pixel]);
            }
        }
    }
    for (var index = 0; index < 16; index++) {
        let pixel = corner + own + vec2i(index % 4, index / 4 % 2);
        if !POOLS {
            store(pixel, 2 * pair + index / 8, sums[index]);
        } else if index % 8 < 4 && index % 2 == 0 {
            let greatest = max(max(sums[index], sums[(index + 1) % 16]), max(sums[(index + 4) % 16], sums[(index + 5) % 16]));
            store(pixel / 2, 2 * pair + index / 8, greatest);
        }
    }
}
