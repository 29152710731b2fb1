"""The words that prompts are made from. Any change gives other prompts, which a resumed build would pay for."""


def _listed(text: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in text.split(","))


# Each kind of object, with the ways in which it can bear text.
OBJECTS = {
    _listed(
        "ceramic mug, porcelain teapot, glazed vase, enamel kettle, clay flowerpot, stoneware jar, soup bowl, "
        "ceramic piggy bank, enamel bucket, sake bottle, cookie jar, milk jug"
    ): _listed("painted, printed, stamped"),
    _listed(
        "drink can, juice carton, cereal box, coffee bag, tea tin, shampoo bottle, jam jar, wine bottle, paint can, "
        "perfume bottle, candle jar, gift box, paper cup, spice tin, shoe box, soap dispenser"
    ): _listed("printed, embossed, printed on a label"),
    _listed(
        "canvas tote bag, baseball cap, cushion, backpack, laundry basket, folded hoodie, apron, pencil case, "
        "duffel bag, knitted hat, armchair, teddy bear's sweater"
    ): _listed("embroidered, printed, stitched on a patch"),
    _listed(
        "wooden crate, wooden stool, cutting board, jewellery box, shop sign, toy chest, birdhouse, skateboard, "
        "wooden bench, barrel"
    ): _listed("carved, painted, stencilled"),
    _listed(
        "steel water bottle, toolbox, lunch box, suitcase, bicycle helmet, mailbox, watering can, toy truck, "
        "portable radio, storage bin, thermos, toaster"
    ): _listed("printed, engraved, stencilled"),
    _listed("hardback book, leather notebook, photo album, board game box, record sleeve, ring binder"): _listed(
        "printed, embossed, stamped in foil"
    ),
}
COLOURS = _listed(
    "red, navy blue, forest green, mustard yellow, matte black, white, cream, teal, coral, lavender, "
    "charcoal grey, sky blue, burgundy, mint green, terracotta, pale pink"
)
PLACES = _listed(
    "on a kitchen counter, on a cafe table, on a library shelf, on a sandy beach, on a mossy rock in a forest, "
    "in a shop window, on a workbench, on a picnic blanket, on a snowy doorstep, on a city rooftop, "
    "against a plain studio backdrop, on a market stall, on a windowsill, in a bamboo garden, on an office desk, "
    "on a wooden pier, in a tiled bathroom, on a station platform, in a greenhouse, on a living room rug, "
    "beside a tent in the mountains, in a tea house, on marble steps, in a field of wildflowers"
)
LIGHTS = _listed(
    "soft daylight, warm evening sun, bright noon sun, overcast light, studio lighting, lamplight, "
    "cool morning light, dappled shade"
)
STYLES = {
    "en": _listed(
        "bold sans-serif letters, classic serif letters, rounded letters, slab-serif letters, condensed letters, "
        "neat handwritten letters, retro letters, typewriter letters"
    ),
    "zh": _listed(
        "bold Heiti Chinese characters, Songti Chinese characters, regular-script Chinese calligraphy, "
        "rounded Chinese characters, clerical-script Chinese characters"
    ),
}
# A text is one word from each list, so that the model meets thousands of texts and cannot learn them by heart.
WORDS = {
    "en": (
        _listed(
            "Amber, Brave, Bright, Calm, Cedar, Coastal, Copper, Cosy, Crisp, Daily, Desert, Early, Fresh, Gentle, "
            "Golden, Grand, Happy, Hidden, Honest, Indigo, Jolly, Juniper, Kind, Lazy, Little, Lucky, Maple, Mellow, "
            "Midnight, Misty, Noble, Northern, Ocean, Olive, Polar, Pure, Quick, Quiet, Rapid, Royal, Rustic, Silver, "
            "Simple, Solar, Sunny, Sweet, Tidal, Urban, Velvet, Vivid, Wild, Winter, Yellow, Young, Zesty"
        ),
        _listed(
            "Acres, Bakery, Bloom, Breeze, Brew, Cabin, Canyon, Club, Comet, Craft, Creek, Days, Dreams, Echo, Farm, "
            "Field, Forge, Fox, Garden, Goods, Grove, Harbour, Harvest, Hills, Home, Island, Jazz, Journey, Kitchen, "
            "Lake, Lantern, Market, Meadow, Moon, Nest, Orchard, Peak, Pine, Quest, Ranch, River, Roots, Shore, Sky, "
            "Spark, Stories, Studio, Supply, Trail, Union, Valley, Voyage, Waves, Works, Yard"
        ),
    ),
    "zh": (
        _listed(
            "清风, 明月, 青山, 白云, 春雨, 秋水, 晨光, 星河, 竹林, 松间, 江南, 东篱, 暖阳, 碧海, 金秋, 初雪, 远方, "
            "山野, 溪畔, 桃源, 梅香, 荷塘, 枫叶, 稻田, 古城, 小巷, 长安, 北岸, 南国, 西窗, 如意, 平安, 欢喜, 自在, "
            "悠然, 静心, 知味, 拾光, 踏浪, 飞鸟"
        ),
        _listed(
            "茶舍, 书屋, 小院, 工坊, 人家, 食堂, 花园, 农场, 咖啡, 酒馆, 时光, 故事, 生活, 旅行, 日记, 物语, 手作, "
            "良品, 优选, 集市, 画室, 客栈, 果园, 厨房, 雅集, 小筑, 山庄, 码头, 驿站, 牧场, 记忆, 之家, 相伴, 常在, "
            "入梦, 归来, 同行, 满堂, 有约, 无忧"
        ),
    ),
}
SMALL_PRINT = {
    "en": _listed("No. {number}, Since {year}, Batch {number}, Est. {year}, Series {number}"),
    "zh": _listed("第{number}号, 始于{year}年, {year}年制, 第{number}辑"),
}
# Small enough turns that lettering on the front stays in sight.
TURNS = _listed(
    "turned 20 degrees to the left, turned 20 degrees to the right, turned 35 degrees to the left, "
    "turned 35 degrees to the right, seen from 25 degrees above, seen from a low angle, "
    "turned 25 degrees to the left and seen from slightly above, "
    "turned 25 degrees to the right and seen from slightly above"
)
