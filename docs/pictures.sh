#!/bin/sh
# Makes the manual's pictures and its page of effects, from the repository's root: sh docs/pictures.sh [POSTFX]
set -eu
postfx=${1:-target/release/postfx}
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# Two textures side by side, each cropped to the same rectangle, given in shares of the frame.
cat >"$work/pair.wgsl" <<'END'
@group(0) @binding(0) var before: texture_2d<f32>;
@group(0) @binding(1) var after: texture_2d<f32>;
@group(0) @binding(2) var texels: sampler;
@group(0) @binding(3) var<uniform> crop: vec4f;
@fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
    let at = crop.xy + vec2f(fract(2.0 * uv.x), uv.y) * crop.zw;
    return select(textureSample(before, texels, at), textureSample(after, texels, at), uv.x > 0.5);
}
END
echo 'fn effect(color: vec4f, pixel: vec2i) -> vec4f {
    return vec4f(color.rgb * select(0.2, 1.3, pixel.y / 6 % 2 == 0), color.a); }' >"$work/lines.wgsl"
printf 'LUT_3D_SIZE 2\n0 .05 .12\n1 .1 .1\n0 .9 .2\n1 .9 .1\n0 .3 .8\n.9 .2 .7\n.1 .9 .9\n1 .92 .75\n' >"$work/warm.cube"

# Passes written as `effect key=value ... | effect ...`. The first reads the scene, and the last writes $1.
passes() {
    echo "[[pass]] effect='$2 writes='$1'" | sed -E "s/ \| /\n[[pass]] effect='/g; s/(effect='[a-z_]+)/\1'/g" |
        sed "1{/reads=/!s/$/ reads='scene'/}" | tr ' ' '\n'
}

# picture OUTPUT SIZE CROP BEFORE AFTER
picture() {
    {
        passes before "$4"
        passes after "$5"
        passes pair "shader file='pair.wgsl' reads=['before','after'] resolution=2 sampler='nearest' uniforms={crop=$3} | resize size='$2'"
    } >"$work/chain.toml"
    "$postfx" apply samples/scene.exr --chain "$work/chain.toml" -o "$1" --device cpu --quiet
}

whole='[0,0,1,1]' close='[0.5,0.4,0.1667,0.1667]' corner='[0,0.4,0.1667,0.1667]' floor='[0.4,0.55,0.1667,0.1667]'
effect() { picture "docs/effects/$1.jpg" 640x180 "$2" "${4:-tonemap}" "$3"; }

picture docs/before_after.jpg 1600x450 "$whole" copy 'bloom intensity=0.1 | tonemap | fxaa'
effect copy "$whole" 'copy resolution=0.08 | tonemap'
effect invert "$whole" 'tonemap | invert'
effect scale "$whole" 'scale factor=[1.6,1,0.4] | tonemap'
effect exposure "$whole" 'exposure ev=2 | tonemap'
effect auto_exposure "$whole" 'exposure ev=-3 | auto_exposure | tonemap' 'exposure ev=-3 | tonemap'
effect local_exposure "$whole" 'local_exposure shadows=0.7 highlights=0.7 | tonemap'
effect white_balance "$whole" 'white_balance kelvin=14000 | tonemap'
effect grade "$whole" 'grade slope=[1.3,1.1,0.9] contrast=1.3 saturation=0.5 | tonemap'
effect cdl "$whole" "cdl file='$PWD/tests/cases/show.ccc' id='sh005' | tonemap"
effect tonemap "$whole" "tonemap operator='agx'" copy
effect ocio "$whole" ocio copy
effect lut "$whole" "tonemap | lut file='warm.cube'"
effect false_color "$whole" false_color
effect fxaa "$close" 'tonemap | fxaa'
effect smaa "$close" 'tonemap | smaa'
effect sharpen "$close" 'blur sigma=0.8 | tonemap | sharpen strength=1' 'blur sigma=0.8 | tonemap'
effect despike "$floor" 'despike ratio=1.2 floor=0 | tonemap'
effect blur "$whole" 'blur sigma=12 | tonemap'
effect bloom "$whole" 'bloom intensity=0.3 | tonemap'
effect streaks "$whole" 'streaks count=2 length=0.5 | tonemap'
effect threshold "$whole" 'threshold | tonemap'
effect downsample "$close" 'downsample | tonemap'
effect upsample "$close" 'downsample | upsample | tonemap' 'downsample | tonemap'
effect add "$whole" "threshold | blur sigma=10 | add reads=['scene','blur'] amount=0.2 | tonemap"
effect multiply "$whole" "tonemap name='t' | multiply reads=['t','t']"
effect mix "$whole" "blur sigma=10 | mix reads=['scene','blur'] | tonemap"
effect vignette "$whole" 'vignette strength=0.9 | tonemap'
effect chromatic_aberration "$corner" 'chromatic_aberration strength=0.006 | tonemap'
effect grain "$close" 'tonemap | grain strength=0.3'
effect resize "$whole" "resize fit='96x96' | tonemap"
effect crop "$whole" "tonemap | crop box=[420,180,320,180]"
effect pad "$whole" "tonemap | crop aspect=2.39 | pad aspect='16:9'"
effect text "$whole" "tonemap | text text='{name}_{timecode}' size=0.1"
effect shader "$whole" "shader file='lines.wgsl' | tonemap"
"$postfx" sheet samples/layers.exr -p denoise -p tonemap --vary denoise.strength=0,1 --crop 110,90,160,90 --zoom 2 \
    -o docs/effects/denoise.jpg --quiet
"$postfx" sheet samples/layers.exr -p defocus -p tonemap --vary defocus.fstop=22,0.2 -o docs/effects/defocus.jpg --quiet
"$postfx" apply samples/scene.exr -c aces_fxaa -o "$work/a.png" --quiet
"$postfx" apply samples/scene.exr -c bloom_aces_fxaa -o "$work/b.png" --quiet
"$postfx" diff "$work/a.png" "$work/b.png" --max-flip 1 -o docs/heat_map.jpg >/dev/null
shot=samples/shot
"$postfx" sheet $shot/sh010.1004.exr --set inputs.plate.file=$shot/plate.0004.jpg -p tonemap -p 'over reads=tonemap,plate' \
    -p 'mix reads=tonemap,over' --vary mix.amount=0,1 -o docs/effects/over.jpg --quiet
sed -n '/^# comp.toml/,/^```/p' docs/delivery.md | sed "\$d; s|samples/|$PWD/samples/|" >"$work/comp.toml"
"$postfx" sheet "$shot/sh010.####.exr" --frames 1001-1008x2 --chain "$work/comp.toml" -o docs/delivery.jpg --quiet
"$postfx" effects --markdown >docs/effects.md
