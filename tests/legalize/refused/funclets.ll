; funclets
declare void @throws()
declare i32 @__CxxFrameHandler3(...)

define void @refused() personality ptr @__CxxFrameHandler3 {
  invoke void @throws() to label %done unwind label %caught
caught:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller
done:
  ret void
}
