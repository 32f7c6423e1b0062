/* A CUtensorMap is opaque. These fields were found by varying cuTensorMapEncodeTiled's arguments.
 */
#include "recorder/tensor_map.h"

uint32_t sp_tensor_box_bytes(const uint32_t words[3])
{
    static const uint8_t element_bytes[16] = {1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2};
    uint32_t dimensions = (words[0] >> 4 & 7) + 1, type = words[0] >> 7 & 15;
    uint32_t interleave = words[0] >> 11 & 3, swizzle = words[0] >> 13 & 3;
    uint64_t bytes = (uint64_t)element_bytes[type] * ((words[1] >> 24) + 1);
    if (dimensions > 5 || interleave || (swizzle && bytes != 16U << swizzle))
        return 0;
    for (uint32_t i = 0; i < dimensions; i++) {
        uint32_t extent = i ? (words[2] >> 8 * (i - 1) & 0xff) + 1 : 1;
        if (words[1] >> 3 * i & 7 && (!i || extent > 1)) /* it steps over elements */
            return 0;
        bytes *= extent;
    }
    return bytes < 1 << 20 ? (uint32_t)bytes : 0;
}
