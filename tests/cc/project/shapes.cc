#include "shapes.h"

#include <map>

namespace {
template <int Share> struct Part : Shape {
    int side;
    explicit Part(int side) : side(side) {}
    int area() const override { return side * side / Share; }
    static Shape *make(int side) { return new Part(side); }
};

const std::map<std::string, Shape *(*)(int)> makers = {{"square", Part<1>::make}, {"triangle", Part<2>::make}};
}

std::unique_ptr<Shape> make_shape(const std::string &name, int side) {
    return std::unique_ptr<Shape>(makers.at(name)(side));
}
