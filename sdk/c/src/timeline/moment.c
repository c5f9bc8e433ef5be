#include "timeline/moment.h"

#define MAX_GAP 65536.0

throng_time throng_time_add(throng_time time, double ticks) {
    double sum = time.fraction + ticks, whole = round_down(sum);
    if (!(magnitude(sum) < 0x1p52)) {
        return time;
    }
    return (throng_time){time.tick + (uint32_t)(int64_t)whole, lesser(sum - whole, 1 - 0x1p-53)};
}

double throng_time_sub(throng_time time, throng_time other) { return (int32_t)(time.tick - other.tick) + time.fraction - other.fraction; }

pace pace_of(double interval, double sendrate) {
    pace p = {1, 1};
    if (interval > 0 && sendrate > 0) {
        p.least = (int32_t)lesser(greater(-round_down(0.05 - 1 / (sendrate * interval)), 1), MAX_GAP);
    }
    if (interval > 0) {
        p.most = (int32_t)greater(lesser(round_down(1 / interval + 0.5), MAX_GAP), p.least);
    }
    return p;
}
