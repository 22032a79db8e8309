#include <iostream>

#include "shapes.h"

extern "C" int root(int);

int main() {
    for (const char *name : {"square", "triangle"}) {
        int area = make_shape(name, 10)->area();
        std::cout << name << ' ' << area << ' ' << root(area) << '\n';
    }
    try {
        make_shape("circle", 1);
    } catch (const std::out_of_range &) {
        std::cout << "none\n";
    }
}
