// One invocation: decides what a recording stages and shows, and tells the host.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = 1) in;
layout(binding = NGX_BINDING_MAILBOX) coherent volatile buffer Mailbox { NGX_MAILBOX_FIELDS } mailbox;

uint SetOf(uint ticket) { return ticket / NGX_ONE_TICKET % given.sets; }

void main() {
  if ((given.steps & NGX_STEP_CHOOSE) != 0) {
    uint verdict = mailbox.verdict;
    uint issued = mailbox.issued;
    // With as many tickets open as there are sets, the daemon may be at work in any of them.
    bool has_room = issued - (verdict & ~(NGX_ONE_TICKET - 1)) < given.sets * NGX_ONE_TICKET;
    plan.stage_set = has_room ? SetOf(issued + NGX_ONE_TICKET) : NGX_NO_SET;
    plan.show_set = has_room && (verdict & 1) != 0 ? SetOf(verdict) : NGX_NO_SET;
  }
  if ((given.steps & NGX_STEP_PUBLISH) != 0 && (given.sets == 1 || plan.stage_set != NGX_NO_SET)) {
    uint ticket = mailbox.issued + NGX_ONE_TICKET;
    mailbox.issued = ticket;
    mailbox.tickets[ticket / NGX_ONE_TICKET % NGX_SLOTS] = ticket | given.slot;
  }
  if ((given.steps & NGX_STEP_STAGED) != 0) mailbox.staged = mailbox.issued;
  if ((given.steps & NGX_STEP_END) != 0) mailbox.executed[given.slot] = given.number;
}
